// Generates the reference pages from the registry and the table of prims.

#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <memory>

#include "cli/commands.hpp"
#include "primref/core/registry.hpp"
#include "prims/prim.hpp"

namespace primref::cli {
namespace {

struct Section {
  PrimGroup group;
  std::string_view title;
  /// Why a backend does not write these prims. Empty if it does.
  std::string_view provided;
};

constexpr Section kSections[] = {
    {PrimGroup::View, "Views", "They only change a layout, so a backend sees them as strides."},
    {PrimGroup::Executor, "Executor prims", "The executor provides them."},
    {PrimGroup::Memory, "Memory", ""},
    {PrimGroup::Elementwise, "Elementwise", ""},
    {PrimGroup::Reduction, "Reductions", ""},
    {PrimGroup::Ordering, "Scans and sorting", ""},
    {PrimGroup::Indexing, "Indexing", ""},
    {PrimGroup::Contraction, "Contractions", ""},
    {PrimGroup::Other, "Randomness and checks", ""},
    {PrimGroup::Host, "Host prims",
     "They are special functions, which the host evaluates in float64 and rounds once."},
};

std::string dtypes_text(DTypeSet dtypes) {
  return dtypes == kAllDTypes ? "all" : to_string(dtypes);
}

void print_prim(const PrimInfo& prim) {
  const bool takes_tensor = prim.schema.contains("(Tensor");
  fmt::println("\n### {}\n\n`{}`\n\n{}", prim_name(prim), prim.schema, prim.meaning);
  if (takes_tensor) {
    fmt::println("\nDtypes: {}.", dtypes_text(prim.dtypes));
  }
}

void print_prims() {
  fmt::println(R"(# Prims

Every reference is written on {} core prims. Special functions outside Core ATen also use {} host
prims. `primref prims OP` lists those that an op needs.

Prims neither broadcast nor promote, take no numbers in place of tensors, and count dimensions from
0 only. A prim gives a new contiguous tensor, unless its schema marks the result as an alias or it
takes strides. "Dtypes" are those that its first tensor may have.

| Group | A backend writes them | Prims |
|---|---|---|)",
               kCorePrimCount, all_prims().size() - kCorePrimCount);
  std::map<PrimGroup, std::vector<const PrimInfo*>> groups;
  for (const PrimInfo& prim : all_prims()) {
    groups[prim.group].push_back(&prim);
  }
  for (const Section& section : kSections) {
    std::vector<std::string> links;
    for (const PrimInfo* prim : groups[section.group]) {
      links.push_back(fmt::format("[{0}](#{0})", prim_name(*prim)));
    }
    fmt::println("| {} | {} | {} |", section.title, section.provided.empty() ? "Yes" : "No",
                 fmt::join(links, ", "));
  }
  for (const Section& section : kSections) {
    fmt::println("\n## {}", section.title);
    if (!section.provided.empty()) {
      fmt::println("\nA backend need not write these. {}", section.provided);
    }
    std::ranges::for_each(groups[section.group], [](const PrimInfo* prim) { print_prim(*prim); });
  }
}

/// Each op's overloads, by its name without the namespace.
using Family = std::map<std::string, std::vector<std::string>>;

std::string family_text(const Family& family) {
  std::vector<std::string> entries;
  for (const auto& [name, overloads] : family) {
    const bool is_plain = overloads == std::vector<std::string>{"default"};
    entries.push_back(is_plain ? fmt::format("`{}`", name)
                               : fmt::format("`{}` ({})", name, fmt::join(overloads, ", ")));
  }
  return fmt::to_string(fmt::join(entries, ", "));
}

void print_ops() {
  constexpr std::string_view kNamespace = "aten::";
  std::map<std::string, std::map<std::string, Family>> folders;
  std::size_t count = 0;
  for (const Operator* op : builtin_ops().all()) {
    const Schema& schema = op->schema();
    if (schema.name.starts_with(kNamespace)) {
      const std::size_t slash = op->family.find('/');
      Family& family = folders[op->family.substr(0, slash)][op->family.substr(slash + 1)];
      family[schema.name.substr(kNamespace.size())].push_back(
          schema.overload.empty() ? "default" : schema.overload);
      ++count;
    }
  }
  fmt::println(R"(# Ops

{} ATen overloads have a reference. They are listed by the file under `refs/` that defines them,
with an op's overloads in parentheses unless it has only the default one. `primref ops NAME` prints
their schemas.)",
               count);
  for (const auto& [folder, families] : folders) {
    fmt::println("\n## {}\n\n| File | Ops |\n|---|---|", folder);
    for (const auto& [name, family] : families) {
      fmt::println("| [{1}](../refs/{0}/{1}.cpp) | {2} |", folder, name, family_text(family));
    }
  }
}

void print_commands() {
  fmt::println(R"(# Command line

`primref --version` names the oneDNN version and the vector target in use.

| Exit status | Meaning |
|---|---|
| 0 | Success |
| 1 | The command ran, and what it checked is wrong |
| 2 | It could not run: bad usage, a bad file, or any other error |)");
  for (const Command& command : all_commands()) {
    fmt::println("\n## primref {}\n\n{}.\n\n| Argument | Meaning |\n|---|---|", command.name,
                 command.help);
    for (const Option& option : command.options) {
      fmt::println("| `{}` | {} |", option.names, option.help);
    }
  }
}

Status print_page(const std::string& page) {
  const std::map<std::string, void (*)()> pages = {
      {"commands", print_commands}, {"ops", print_ops}, {"prims", print_prims}};
  check(pages.contains(page), "the page must be commands, ops or prims, but is '{}'", page);
  fmt::println("<!-- Generated by: ./dev run primref docs {0} > docs/{0}.md -->", page);
  pages.at(page)();
  return Status::Success;
}

}  // namespace

Command docs_command() {
  const auto page = std::make_shared<std::string>();
  return {"docs",
          "Print a reference page in Markdown",
          {{"page", page.get(), "commands, ops or prims", true}},
          [page] { return print_page(*page); }};
}

}  // namespace primref::cli
