#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "validate/reports/wording.hpp"

namespace primref::validate {
namespace {

constexpr std::string_view kStyle = R"css(
body { font: 15px/1.45 system-ui, sans-serif; color: #1c2330; max-width: 72rem; margin: 2rem auto; padding: 0 1rem }
h1 { font-size: 1.5rem; margin-bottom: .5rem } h2 { font-size: 1.15rem; margin: 2rem 0 .4rem }
.verdict { font-weight: 600; padding: .6rem .9rem; border-radius: 6px; margin: 0 }
.hint, ul { color: #556072; margin: .4rem 0 }
table { border-spacing: 2px; font-size: 13px; font-variant-numeric: tabular-nums }
th { font-weight: 500; padding: 3px 8px } thead th { position: sticky; top: 0; background: #fff }
tbody th { text-align: left; font-family: ui-monospace, monospace }
td { text-align: center; min-width: 4.2rem; border-radius: 3px } a { color: inherit }
tbody a { display: block; text-decoration: none } tbody a:hover { text-decoration: underline }
.pass { background: #d9f0dd } .fail { background: #c62f2f; color: #fff }
.known { background: #ffe3a3 } .unchecked { background: #e9ecf1; color: #556072 }
.scroll { overflow-x: auto }
article { border-left: 4px solid #c62f2f; padding: .1rem .9rem; margin: .8rem 0; background: #fafafb }
article.listed { border-color: #e0a520 } h3 { font-size: 1rem; margin: .5rem 0 0 }
pre { white-space: pre-wrap; overflow-wrap: anywhere; font-size: 13px; margin: .4rem 0 .6rem }
.plots { display: grid; grid-template-columns: repeat(auto-fill, minmax(17rem, 1fr)); gap: 1rem }
figure { margin: 0; content-visibility: auto; contain-intrinsic-size: 17rem 12rem }
figcaption { font: 13px ui-monospace, monospace; overflow-wrap: anywhere }
svg { font-size: 10px; fill: #556072 } polyline { fill: none; stroke-width: 1.5 }
.key { margin-right: 1rem; white-space: nowrap } :target { outline: 2px solid #2f6fde }
#failing:checked ~ .scroll .clean { display: none }
)css";

/// Only inexact dtypes are plotted: an integer is right or wrong.
const char* colour_of(DType dtype) {
  constexpr std::array kColours = {"#e69f00", "#cc79a7", "#0072b2",
                                   "#009e73", "#56b4e9", "#555555"};
  return kColours.at(static_cast<std::size_t>(dtype) - static_cast<std::size_t>(DType::Float16));
}

using Row = std::map<DType, const Result*>;

std::string cell(const Result& result, std::size_t row) {
  if (!result.failures.empty()) {
    return fmt::format(
        R"(<td class="{}" title="{} of {} cases fail"><a href="#f{}-{}">{}</a></td>)",
        result.has_new_failure() ? "fail" : "known", result.failed, result.checked + result.invalid,
        row, to_string(result.dtype), to_string(result.failures.front().fault));
  }
  if (result.checked == 0) {
    return fmt::format(R"(<td class="unchecked" title="{}">none</td>)",
                       markup_text(why_unchecked(result)));
  }
  const std::string error = result.elements_compared == 0 ? "form"
                            : result.worst_error() == 0
                                ? "exact"
                                : fmt::format("{:.2f}", result.worst_error());
  return fmt::format(R"(<td class="pass" title="{} cases, {} declined">{}</td>)", result.checked,
                     result.declined, error);
}

/// The error as a share of its bound, from 0.001 to 1000, against the size, both on log scales.
std::string plot(const Row& row) {
  constexpr double kLeft = 36;
  constexpr double kRight = 262;
  std::size_t sizes = 14;
  for (const auto& [dtype, result] : row) {
    sizes = std::max(sizes, result->error_by_size.size());
  }
  const auto x = [&](std::size_t entry) {
    return kLeft +
           (kRight - kLeft) * static_cast<double>(entry - 1) / static_cast<double>(sizes - 1);
  };
  const auto y = [](double share) { return 70 - 20 * std::log10(std::clamp(share, 1e-3, 1e3)); };
  std::string marks;
  for (const auto& [dtype, result] : row) {
    std::string points;
    for (std::size_t k = 1; k < result->error_by_size.size() && !is_exact(dtype); ++k) {
      if (const double share = result->error_by_size[k]; share > 0) {
        points += fmt::format("{:.0f},{:.0f} ", x(k), y(share));
        marks += fmt::format(R"(<circle cx="{:.0f}" cy="{:.0f}" r="2" fill="{}"/>)", x(k), y(share),
                             colour_of(dtype));
      }
    }
    if (!points.empty()) {
      marks += fmt::format(R"(<polyline points="{}" stroke="{}"/>)", points, colour_of(dtype));
    }
  }
  if (marks.empty()) {
    return "";
  }
  std::string axes =
      R"(<path d="M36 10H262V70H36z" fill="#fbeaea"/><path d="M36 10V130H262" fill="none" stroke="#aab"/>)";
  for (const auto& [share, label] :
       {std::pair(1e3, "1000+"), {1.0, "bound"}, {0.1, "0.1"}, {1e-3, "0.001"}}) {
    axes +=
        fmt::format(R"(<text x="33" y="{:.0f}" text-anchor="end">{}</text>)", y(share) + 3, label);
  }
  for (std::size_t k = 1; k < sizes; k += sizes / 3) {
    axes += fmt::format(R"(<text x="{:.0f}" y="143" text-anchor="middle">{}</text>)", x(k),
                        1LL << (k - 1));
  }
  return R"(<svg viewBox="0 0 272 150" role="img" aria-label="error against size">)" + axes +
         marks + "</svg>";
}

std::string failures_of(const Result& result, std::size_t row) {
  std::string html;
  for (const Failure& failure : result.failures) {
    html += fmt::format(
        "<article{}{}><h3>{} in {}: {}{}</h3><pre>{}</pre></article>\n",
        html.empty() ? fmt::format(R"( id="f{}-{}")", row, to_string(result.dtype)) : "",
        failure.is_known ? R"( class="listed")" : "", markup_text(result.op),
        to_string(result.dtype), to_string(failure.fault), failure.is_known ? " (known)" : "",
        markup_text(details(failure)));
  }
  return html;
}

}  // namespace

std::string to_html(const Report& report) {
  std::map<std::string, Row> rows;
  std::set<DType> dtypes;
  for (const Result& result : report.results) {
    rows[result.op][result.dtype] = &result;
    dtypes.insert(result.dtype);
  }
  std::string grid = "<thead><tr><th></th>";
  std::string keys;
  for (const DType dtype : dtypes) {
    grid += "<th>" + to_string(dtype) + "</th>";
    if (!is_exact(dtype)) {
      keys += fmt::format(R"(<span class="key"><b style="color:{}">&#9679;</b> {}</span> )",
                          colour_of(dtype), to_string(dtype));
    }
  }
  grid += "</tr></thead><tbody>\n";
  std::string failures;
  std::string plots;
  std::size_t number = 0;
  for (const auto& [op, row] : rows) {
    std::string name = markup_text(op);
    if (const std::string figure = plot(row); !figure.empty()) {
      plots += fmt::format("<figure id=\"p{}\"><figcaption>{}</figcaption>{}</figure>\n", number,
                           name, figure);
      name = fmt::format(R"(<a href="#p{}">{}</a>)", number, name);
    }
    const std::size_t failures_before = failures.size();
    std::string cells;
    for (const DType dtype : dtypes) {
      const auto found = row.find(dtype);
      cells += found == row.end() ? "<td></td>" : cell(*found->second, number);
      failures += found == row.end() ? "" : failures_of(*found->second, number);
    }
    grid += fmt::format("<tr{}><th>{}</th>{}</tr>\n",
                        failures.size() == failures_before ? R"( class="clean")" : "", name, cells);
    ++number;
  }
  std::vector<std::string> lines = summary(report);
  std::string notes;
  for (std::size_t i = 0; i + 1 < lines.size(); ++i) {
    notes += "<li>" + markup_text(lines[i]) + "</li>";
  }
  return fmt::format(R"(<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<title>primref check: {name}</title><style>{style}</style></head><body>
<h1>primref check: {name}, seed {seed}</h1>
<p class="verdict {state}">{verdict}</p><ul>{notes}</ul>
<h2>Ops and dtypes</h2>
<p class="hint">A number is the worst error as a share of its bound. "form" means that only shape, dtype and
layout could be judged, and "none" that no case was checked.</p>
<input type="checkbox" id="failing"> <label for="failing">Only ops with failures</label>
<div class="scroll"><table>{grid}</tbody></table></div>
<h2>Failures</h2>{failures}
<h2>Error against size</h2>
<p class="hint">The worst error as a share of its bound, by the number of elements in the largest argument.
Exact results are not drawn.</p><p>{keys}</p><div class="plots">{plots}</div>
</body></html>
)",
                     fmt::arg("name", markup_text(report.candidate)), fmt::arg("style", kStyle),
                     fmt::arg("seed", report.seed),
                     fmt::arg("state", report.ok() ? "pass" : "fail"),
                     fmt::arg("verdict", markup_text(lines.back())), fmt::arg("notes", notes),
                     fmt::arg("grid", grid), fmt::arg("keys", keys), fmt::arg("plots", plots),
                     fmt::arg("failures", failures.empty() ? "<p>None.</p>" : failures));
}

}  // namespace primref::validate
