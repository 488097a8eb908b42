// Reads words, numbers and punctuation from text, for the parsers of schemas and graphs.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "primref/core/scalar.hpp"

#pragma GCC visibility push(default)
namespace primref {

class Scanner {
 public:
  /// With `has_comments`, whatever follows a `#` on its line counts as white space.
  explicit Scanner(std::string_view text, bool has_comments = false)
      : text_(text), has_comments_(has_comments) {}

  /// The next character after any white space, or 0 at the end.
  char peek();
  bool at_end() { return peek() == 0 && position_ == text_.size(); }
  /// Takes `token` if it comes next.
  bool accept(std::string_view token);
  void expect(std::string_view token);

  /// Letters, digits, underscores and any of `also`. `what` names it in the error if there is none.
  std::string_view word(std::string_view what, std::string_view also = "");
  /// An integer, a float, or a complex such as `1.5-2j`.
  Scalar number();
  /// An integer or a float.
  Scalar real_number();
  /// Takes all up to the next of `stops`, or to the end.
  std::string_view until(std::string_view stops);
  /// Text in single or double quotes, with C's escapes.
  std::string quoted();

  std::size_t position() const { return position_; }
  void rewind(std::size_t position) { position_ = position; }
  std::string_view text_since(std::size_t start) const;

  /// Raises an error with line, column and a caret under the next character.
  [[noreturn]] void fail_here(std::string_view message);
  [[noreturn]] void fail_at(std::size_t position, std::string_view message) const;

 private:
  std::string_view text_;
  bool has_comments_;
  std::size_t position_ = 0;
};

}  // namespace primref
#pragma GCC visibility pop
