// Turns a loop's expressions into instructions on tiles.
//
// A value is computed as seldom as the axes that it depends on allow: once for each row of a tile,
// once for each pass over the rows, or once on each thread.

#include <algorithm>
#include <map>

#include "core/element.hpp"
#include "executor/fusion/assembler.hpp"

namespace primref::fusion {
namespace {

using Role = Axis::Role;
using Kind = Expr::Kind;
using Does = Operation::Kind;
/// A set of axes, a bit for each.
using AxisSet = std::uint64_t;

/// Past this many steps, a float32 sum is carried from tile to tile in float64.
constexpr std::int64_t kMostStepsInFloat32 = 16;
/// Joining rows as short as this in memory would wait for each store.
constexpr std::int64_t kMostShortRowBytes = 512;

/// A dtype narrower than its lanes has three forms. For the others they are one.
enum class Form : std::uint8_t {
  /// In lanes, but maybe not yet rounded or wrapped to the dtype.
  Unrounded,
  Lanes,
  /// As it lies in memory.
  Stored,
};

DType integer_lanes(DType lanes) { return item_size(lanes) == 8 ? DType::Int64 : DType::Int32; }

class Lowering {
 public:
  Lowering(const Loop& loop, const Tiling& tiling)
      : loop_(loop), tiling_(tiling), code_(loop, tiling), facts_(loop.exprs.size()) {
    for (std::size_t axis = 0; axis < loop.axes.size(); ++axis) {
      kept_axes_ |= loop.axes[axis].role == Role::Kept ? bit(axis) : 0;
    }
    for (const std::size_t axis : tiling.kept_order) {
      outer_axes_ |= bit(axis);
    }
    for (const std::size_t axis : tiling.reduced_order) {
      inner_axes_ |= bit(axis);
      inner_steps_ *= (loop.sizes[axis] + tiling.step(axis) - 1) / tiling.step(axis);
    }
  }

  TileProgram run() && {
    // The first store may overwrite what the loop reads, so it comes last.
    for (auto store = loop_.stores.rbegin(); store != loop_.stores.rend(); ++store) {
      const auto next = std::next(store);
      if (next != loop_.stores.rend() &&
          (try_emit_pairs(*store, *next) || try_emit_pairs(*next, *store))) {
        store = next;
      } else {
        emit_store(*store);
      }
    }
    if (loop_.check) {
      emit_check(*loop_.check);
    }
    return std::move(code_).finish();
  }

 private:
  struct Facts {
    AxisSet axes = 0;
    /// The passes over the rows that must be done before it can be computed.
    int stage = 0;
  };

  /// Where and over what an instruction runs.
  struct Site {
    Section section;
    Span span;
    /// The pass that is being emitted.
    int stage;

    friend bool operator==(const Site&, const Site&) = default;
  };

  static AxisSet bit(std::size_t axis) { return AxisSet{1} << axis; }

  void absorb(Facts& facts, ExprId operand) {
    const Facts other = facts_of(operand);
    facts = {facts.axes | other.axes, std::max(facts.stage, other.stage)};
  }

  Facts facts_of(const Address& address) {
    Facts facts;
    for (std::size_t axis = 0; axis < loop_.axes.size(); ++axis) {
      if (address.strides[axis] != 0 && loop_.axes[axis].role == Role::Indirect) {
        absorb(facts, loop_.axes[axis].index);
      } else if (address.strides[axis] != 0) {
        facts.axes |= bit(axis);
      }
    }
    return facts;
  }

  Facts facts_of(ExprId id) {
    if (!facts_[id]) {
      const Expr& expr = loop_.exprs[id];
      Facts facts =
          expr.kind == Kind::Load || expr.kind == Kind::Position ? facts_of(expr.address) : Facts{};
      for (const ExprId operand : expr.operands) {
        absorb(facts, operand);
      }
      facts_[id] = expr.kind == Kind::Reduce
                       ? Facts{kept_axes_, facts.stage + (inner_axes_ != 0 ? 1 : 0)}
                       : facts;
    }
    return *facts_[id];
  }

  Span span_of(AxisSet axes) const {
    if ((axes & bit(tiling_.column_axis)) != 0) {
      return (axes & bit(tiling_.row_axis)) != 0 ? Span::Full : Span::Columns;
    }
    return (axes & bit(tiling_.row_axis)) != 0 ? Span::Rows : Span::Uniform;
  }

  Site site_of(const Facts& facts, int stage) const {
    if ((facts.axes & inner_axes_) != 0) {
      return {Section::body(stage), span_of(facts.axes), stage};
    }
    const bool is_invariant =
        outer_axes_ != 0 && (facts.axes & outer_axes_) == 0 && facts.stage == 0;
    return {is_invariant ? Section::setup() : Section::after(facts.stage), span_of(facts.axes),
            stage};
  }

  /// Effects that happen once a row wait for the epilogue, so that the rest can be run again.
  Site effect_site(const Facts& facts) const {
    const Section once = inner_axes_ != 0 ? Section::epilogue() : Section::after(0);
    return {(facts.axes & inner_axes_) != 0 ? Section::body(facts.stage) : once,
            span_of(facts.axes), facts.stage};
  }

  RegisterId arithmetic(const Site& site, Prim prim, DType lanes, std::vector<RegisterId> in) {
    const bool compares = prim == Prim::Eq || prim == Prim::Lt || prim == Prim::Le;
    const TileFunction math = math_function(prim, lanes);
    return code_.emit(site.section, compares ? integer_lanes(lanes) : lanes,
                      {Does::Arithmetic,
                       math != nullptr ? math : arithmetic_function(prim, lanes),
                       site.span,
                       std::move(in),
                       {},
                       prim});
  }

  RegisterId converted(const Site& site, RegisterId value, DType to) {
    const DType from = code_[value].dtype;
    return from == to ? value
                      : code_.emit(site.section, to,
                                   {Does::Convert, convert_function(from, to), site.span, {value}});
  }

  /// `value`, which was computed at `site`, as an instruction of `span` reads it.
  RegisterId broadcast(const Site& site, RegisterId value, Span span) {
    if (code_[value].span != Span::Rows || span != Span::Full) {
      return value;
    }
    const auto [entry, is_new] = spread_.try_emplace(value);
    if (is_new) {
      const DType dtype = code_[value].dtype;
      entry->second = code_.add({.dtype = dtype, .span = Span::Full, .is_spread = true});
      code_.emit_into(site.section, entry->second,
                      {Does::Other, spread_function(item_size(dtype)), Span::Rows, {value}});
    }
    return entry->second;
  }

  /// An operand for an instruction at `user`, in `lanes` if given.
  RegisterId operand(ExprId id, const Site& user, Form form = Form::Lanes,
                     std::optional<DType> lanes = {}) {
    const Site site = site_of(facts_of(id), user.stage);
    const RegisterId value = get(id, form, user.stage);
    if (const std::optional<Scalar> constant = code_[value].constant; lanes && constant) {
      return code_.constant(*lanes, *constant);
    }
    return broadcast(site, lanes ? converted(site, value, *lanes) : value, user.span);
  }

  RegisterId get(ExprId id, Form form, int stage) {
    const Site site = site_of(facts_of(id), stage);
    const std::tuple key(id, form, site.section);
    if (const auto found = computed_.find(key); found != computed_.end()) {
      return found->second;
    }
    return computed_[key] = compute(id, form, site);
  }

  RegisterId compute(ExprId id, Form form, const Site& site) {
    const Expr& expr = loop_.exprs[id];
    const DType dtype = expr.dtype();
    if (expr.kind == Kind::Constant) {
      return code_.constant(form == Form::Stored ? dtype : lane_dtype(dtype),
                            round_to(dtype, expr.value));
    }
    const bool is_conversion = expr.kind == Kind::Apply && expr.prim->prim == Prim::Convert;
    if (is_conversion && loop_.exprs[expr.operands.front()].dtype() == dtype) {
      return get(expr.operands.front(), form, site.stage);
    }
    if (expr.kind == Kind::Load || expr.kind == Kind::Bitcast) {
      if (form == Form::Stored) {
        return expr.kind == Kind::Load
                   ? load(expr.address, site)
                   : moved(site, dtype, get(expr.operands.front(), form, site.stage));
      }
      return form == Form::Lanes
                 ? converted(site, get(id, Form::Stored, site.stage), lane_dtype(dtype))
                 : get(id, Form::Lanes, site.stage);
    }
    if (form == Form::Unrounded) {
      if (expr.kind == Kind::Position) {
        return position(expr.address, DType::Int64, site);
      }
      return expr.kind == Kind::Reduce ? reduce(expr, facts_of(id), site)
                                       : (is_conversion ? convert(expr, site) : apply(expr, site));
    }
    const RegisterId unrounded = get(id, Form::Unrounded, site.stage);
    if (form == Form::Stored) {
      return converted(site, converted(site, unrounded, lane_dtype(dtype)), dtype);
    }
    const bool is_exact_already = dtype == lane_dtype(dtype) || dtype == DType::Bool;
    return is_exact_already ? unrounded
                            : code_.emit(site.section, lane_dtype(dtype),
                                         {.kind = Does::Round,
                                          .function = rounding_function(dtype),
                                          .span = site.span,
                                          .in = {unrounded},
                                          .narrow = dtype});
  }

  std::vector<std::size_t> indirect_axes(const Address& address) const {
    std::vector<std::size_t> found;
    for (std::size_t axis = 0; axis < loop_.axes.size(); ++axis) {
      if (loop_.axes[axis].role == Role::Indirect && address.strides[axis] != 0) {
        found.push_back(axis);
      }
    }
    return found;
  }

  /// The sum of each index times its stride and `unit`, if the address has any.
  std::optional<RegisterId> indirect_offset(const Address& address, std::int64_t unit,
                                            const Site& user) {
    std::optional<RegisterId> total;
    for (const std::size_t axis : indirect_axes(address)) {
      const ExprId index = loop_.axes[axis].index;
      const Site site = site_of(facts_of(index), user.stage);
      const auto with = [&](Prim prim, RegisterId a, std::int64_t b) {
        return arithmetic(site, prim, DType::Int64, {a, code_.constant(DType::Int64, b)});
      };
      const RegisterId clamped =
          with(Prim::Minimum, with(Prim::Maximum, get(index, Form::Lanes, user.stage), 0),
               loop_.sizes[axis] - 1);
      const RegisterId term =
          broadcast(site, with(Prim::Mul, clamped, address.strides[axis] * unit), user.span);
      total = total ? arithmetic(user, Prim::Add, DType::Int64, {*total, term}) : term;
    }
    return total;
  }

  /// The bits of `source`, side by side in scratch memory.
  RegisterId moved(const Site& site, DType dtype, RegisterId source) {
    return code_.emit(site.section, dtype,
                      {Does::Move, move_function(item_size(dtype)), site.span, {source}});
  }

  RegisterId load(Address address, const Site& site) {
    const std::vector<std::size_t> indirect = indirect_axes(address);
    // Several indices become one, which must not be negative where they step back through a flip.
    std::int64_t lowest = 0;
    if (indirect.size() > 1) {
      for (const std::size_t axis : indirect) {
        lowest += std::min<std::int64_t>(address.strides[axis] * (loop_.sizes[axis] - 1), 0);
      }
    }
    address.offset += lowest;
    const RegisterId memory =
        code_.add({.dtype = address.dtype, .span = site.span, .address = address});
    const std::int64_t size = item_size(address.dtype);
    const auto gather = [&](RegisterId index, std::int64_t last, std::int64_t stride) {
      const RegisterId bound = code_.constant(DType::Int64, last);
      const RegisterId scale = code_.constant(DType::Int64, stride);
      const bool is_one_row = (tiling_.rows == 1 || site.span == Span::Columns) &&
                              site.span != Span::Rows && code_.is_dense(address, site.span) &&
                              (code_[index].is_spread || code_[index].span == Span::Uniform);
      const RegisterId out = code_.emit(site.section, address.dtype,
                                        {Does::Other,
                                         is_one_row ? pointing_function() : gather_function(size),
                                         site.span,
                                         {memory, index, bound, scale}});
      if (is_one_row) {
        code_.set_apart(out);
      }
      return out;
    };
    if (indirect.size() == 1) {
      const std::size_t axis = indirect.front();
      return gather(operand(loop_.axes[axis].index, site), loop_.sizes[axis] - 1,
                    address.strides[axis] * size);
    }
    if (!indirect.empty()) {
      RegisterId bytes = indirect_offset(address, size, site).value();
      if (lowest < 0) {
        bytes = arithmetic(site, Prim::Sub, DType::Int64,
                           {bytes, code_.constant(DType::Int64, lowest * size)});
      }
      return gather(bytes, integer_limits(DType::Int64).highest, 1);
    }
    return code_.is_dense(address, site.span) ? memory : moved(site, address.dtype, memory);
  }

  RegisterId position_tile(Address address, Span span) {
    address.node = kNoNode;
    return code_.add({.dtype = DType::Int64, .span = span, .address = std::move(address)});
  }

  RegisterId position(const Address& address, DType lanes, const Site& site) {
    const RegisterId direct = code_.emit(
        site.section, lanes,
        {Does::Other, position_function(lanes), site.span, {position_tile(address, site.span)}});
    const auto offset = indirect_offset(address, 1, site);
    return offset ? arithmetic(site, Prim::Add, DType::Int64, {direct, *offset}) : direct;
  }

  RegisterId convert(const Expr& expr, const Site& site) {
    const Expr& source = loop_.exprs[expr.operands.front()];
    const DType to = expr.dtype();
    if (source.kind == Kind::Position && to == DType::Int32 && !loop_.is_indirect(source.address)) {
      return position(source.address, to, site);
    }
    RegisterId value = get(expr.operands.front(), Form::Lanes, site.stage);
    const DType lanes = code_[value].dtype;
    if (to == DType::Bool) {
      const RegisterId is_zero =
          arithmetic(site, Prim::Eq, lanes, {value, code_.constant(lanes, 0)});
      return arithmetic(site, Prim::BitwiseXor, integer_lanes(lanes),
                        {is_zero, code_.constant(integer_lanes(lanes), 1)});
    }
    if (source.dtype() == DType::Bool && is_floating(to)) {  // Faster than converting an integer.
      const DType target = lane_dtype(to);
      return arithmetic(site, Prim::Where, target,
                        {converted(site, value, integer_lanes(target)), code_.constant(target, 1),
                         code_.constant(target, 0)});
    }
    if (to == DType::UInt8 && is_floating(lanes)) {
      value = converted(site, value, DType::Int64);
    }
    return converted(site, value, lane_dtype(to));
  }

  RegisterId apply(const Expr& expr, const Site& site) {
    Prim prim = expr.prim->prim;
    const DType dtype = loop_.exprs[expr.operands.back()].dtype();
    DType lanes = prim == Prim::Host ? DType::Float64 : lane_dtype(dtype);
    if (dtype == DType::Bool) {  // Bools keep the width of the comparison that they came from.
      const RegisterId first = get(expr.operands.front(), Form::Lanes, site.stage);
      lanes = code_[first].dtype;
      prim = prim == Prim::Add ? Prim::BitwiseOr : prim;
    }
    std::vector<RegisterId> in;
    for (const ExprId id : expr.operands) {
      const bool is_condition = prim == Prim::Where && in.empty();
      in.push_back(operand(id, site, Form::Lanes, is_condition ? integer_lanes(lanes) : lanes));
    }
    if (prim != Prim::Host) {
      return arithmetic(site, prim, lanes, std::move(in));
    }
    const RegisterId wide = code_.emit(site.section, lanes,
                                       {.kind = Does::Other,
                                        .function = host_function(),
                                        .span = site.span,
                                        .in = in,
                                        .host = expr.prim->host});
    return converted(site, wide, lane_dtype(dtype));
  }

  /// What one tile adds to a reduction.
  RegisterId reduce_tile(Prim combine, DType lanes, RegisterId value, const Site& site) {
    const bool across = loop_.axes[tiling_.column_axis].role == Role::Reduced;
    const bool down = loop_.axes[tiling_.row_axis].role == Role::Reduced;
    const auto run = [&](TileFunction function, Span span, Span result, RegisterId in) {
      const RegisterId out = code_.add({lanes, result});
      code_.emit_into(
          site.section, out,
          {span == Span::Full ? Does::ReduceRows : Does::Other, function, span, {in}, {}, combine});
      return out;
    };
    if (!across && !down) {
      return value;
    }
    if (!across && tiling_.columns * item_size(lanes) <= kMostShortRowBytes) {
      const RegisterId total = code_.add({lanes, Span::Columns});
      code_.emit_into(site.section, total,
                      {Does::Other, column_reduce_function(combine, lanes), Span::Full, {value}});
      return total;
    }
    if (!across) {  // Each row of the tile in turn is joined into the same one.
      const RegisterId total = moved({site.section, Span::Columns, site.stage}, lanes,
                                     code_.constant(lanes, identity_of(combine, lanes)));
      code_.emit_into(site.section, total,
                      {Does::Arithmetic,
                       arithmetic_function(combine, lanes),
                       Span::Full,
                       {total, value},
                       {},
                       combine});
      return total;
    }
    value = run(row_reduce_function(combine, lanes), Span::Full, Span::Rows, value);
    if (!down) {
      return value;
    }
    value = run(row_reduce_function(combine, lanes), Span::Rows, Span::Rows, value);
    return run(spread_function(item_size(lanes)), Span::Single, Span::Uniform, value);
  }

  RegisterId reduce(const Expr& expr, const Facts& facts, const Site& site) {
    const Prim combine = combining_prim(expr.prim->prim);
    const DType lanes = lane_dtype(expr.dtype());
    const int stage = std::max(facts.stage - 1, 0);
    const Site pass = {inner_axes_ != 0 ? Section::body(stage) : site.section, Span::Full, stage};

    RegisterId partial =
        reduce_tile(combine, lanes, operand(expr.operands.front(), pass, Form::Lanes, lanes), pass);
    if (inner_axes_ == 0) {
      return partial;
    }
    const bool needs_width =
        combine == Prim::Add && lanes == DType::Float32 && inner_steps_ > kMostStepsInFloat32;
    const DType carried = needs_width ? DType::Float64 : lanes;
    const RegisterId running = code_.accumulator(stage, carried, site.span, combine);
    partial = converted({pass.section, site.span, stage}, partial, carried);
    code_.emit_into(pass.section, running,
                    {Does::Arithmetic,
                     arithmetic_function(combine, carried),
                     site.span,
                     {running, partial},
                     {},
                     combine});
    return converted(site, running, lanes);
  }

  Site site_of(const Store& store) {
    Facts facts = facts_of(store.address);
    absorb(facts, store.value);
    return effect_site(facts);
  }

  /// Two stores that take turns along a row, like the parts of complex numbers, as whole vectors.
  bool try_emit_pairs(const Store& even, const Store& odd) {
    Address between = even.address;
    ++between.offset;
    const Site site = site_of(even);
    if (odd.address != between || between.strides[tiling_.column_axis] != 2 ||
        site_of(odd) != site) {
      return false;
    }
    const std::vector values = {operand(even.value, site, Form::Stored),
                                operand(odd.value, site, Form::Stored)};
    code_.emit_into(
        site.section,
        code_.add({.dtype = between.dtype, .span = site.span, .address = even.address}),
        {Does::Other, interleave_function(item_size(between.dtype)), site.span, values});
    return true;
  }

  void emit_store(const Store& store) {
    const Site site = site_of(store);
    const RegisterId value = operand(store.value, site, Form::Stored);
    if (!code_.try_redirect(value, site.section, site.span, store.address)) {
      const RegisterId memory =
          code_.add({.dtype = store.address.dtype, .span = site.span, .address = store.address});
      code_.emit_into(site.section, memory,
                      {Does::Move,
                       move_function(item_size(store.address.dtype)),
                       site.span == Span::Uniform ? Span::Single : site.span,
                       {value}});
    }
  }

  void emit_check(const Check& check) {
    Facts facts = facts_of(check.position);
    absorb(facts, check.condition);
    absorb(facts, check.witness);
    const Site site = effect_site(facts);
    const RegisterId condition = operand(check.condition, site);
    const RegisterId witness = operand(check.witness, site, Form::Stored);
    const TileFunction function =
        check_function(code_[condition].dtype, item_size(code_[witness].dtype));
    const RegisterId place = position_tile(check.position, site.span);
    code_.emit_into(site.section, code_.failure(),
                    {Does::Other,
                     function,
                     site.span == Span::Uniform ? Span::Single : site.span,
                     {condition, witness, place}});
  }

  const Loop& loop_;
  const Tiling& tiling_;
  Assembler code_;
  std::vector<std::optional<Facts>> facts_;
  AxisSet kept_axes_ = 0;
  /// The kept and the reduced axes that take more than one step.
  AxisSet outer_axes_ = 0;
  AxisSet inner_axes_ = 0;
  std::int64_t inner_steps_ = 1;
  std::map<std::tuple<ExprId, Form, Section>, RegisterId> computed_;
  std::map<RegisterId, RegisterId> spread_;
};

}  // namespace

TileProgram compile(Loop loop) {
  const Tiling tiling = choose_tiling(loop);
  return Lowering(loop, tiling).run();
}

}  // namespace primref::fusion
