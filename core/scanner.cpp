#include "core/scanner.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>

namespace primref {

char Scanner::peek() {
  while (true) {
    position_ = std::min(text_.find_first_not_of(" \t\r\n", position_), text_.size());
    const char next = position_ < text_.size() ? text_[position_] : '\0';
    if (next != '#' || !has_comments_) {
      return next;
    }
    until("\r\n");
  }
}

std::string_view Scanner::until(std::string_view stops) {
  const std::size_t start = position_;
  position_ = std::min(text_.find_first_of(stops, position_), text_.size());
  return text_since(start);
}

bool Scanner::accept(std::string_view token) {
  const bool found = peek() == token.front() && text_.substr(position_).starts_with(token);
  position_ += found ? token.size() : 0;
  return found;
}

void Scanner::expect(std::string_view token) {
  if (!accept(token)) {
    fail_here(format_message("expected '{}'", {token}));
  }
}

std::string_view Scanner::word(std::string_view what, std::string_view also) {
  const auto belongs = [&](char c) {
    return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_' || also.contains(c);
  };
  if (!belongs(peek())) {
    fail_here(format_message("expected {}", {what}));
  }
  const std::size_t start = position_;
  while (position_ < text_.size() && belongs(text_[position_])) {
    ++position_;
  }
  return text_since(start);
}

Scalar Scanner::real_number() {
  peek();
  const char* first = text_.data() + position_;
  const char* last = text_.data() + text_.size();
  std::int64_t integer = 0;
  double real = 0;
  const auto as_integer = std::from_chars(first, last, integer);
  const auto as_real = std::from_chars(first, last, real);
  const bool is_integer = as_integer.ptr == as_real.ptr;
  if ((is_integer ? as_integer.ec : as_real.ec) != std::errc{}) {
    fail_here(as_real.ptr == first ? "expected a number" : "the number is out of range");
  }
  position_ += as_real.ptr - first;
  return is_integer ? Scalar(integer) : Scalar(real);
}

Scalar Scanner::number() {
  const auto next_is = [&](char c) { return text_.substr(position_).starts_with(c); };
  const Scalar first = real_number();
  if (next_is('j')) {
    ++position_;
    return Scalar::complex(0, first.to_double());
  }
  if (!next_is('+') && !next_is('-')) {
    return first;
  }
  accept("+");
  const double imag = real_number().to_double();
  expect("j");
  return Scalar::complex(first.to_double(), imag);
}

std::string Scanner::quoted() {
  constexpr std::string_view kLetters = "abfnrtv";
  constexpr std::string_view kMeanings = "\a\b\f\n\r\t\v";
  const char quote = peek();
  if (quote != '"' && quote != '\'') {
    fail_here("expected a string");
  }
  const std::size_t start = position_++;
  std::string text;
  while (position_ < text_.size() && text_[position_] != quote) {
    char c = text_[position_++];
    if (c == '\\' && position_ < text_.size()) {
      c = text_[position_++];
      const std::size_t letter = kLetters.find(c);
      c = letter == std::string_view::npos ? c : kMeanings[letter];
    }
    text += c;
  }
  if (position_ == text_.size()) {
    fail_at(start, "the string does not end");
  }
  ++position_;
  return text;
}

std::string_view Scanner::text_since(std::size_t start) const {
  return text_.substr(start, position_ - start);
}

void Scanner::fail_here(std::string_view message) {
  peek();
  fail_at(position_, message);
}

void Scanner::fail_at(std::size_t position, std::string_view message) const {
  const std::string_view before = text_.substr(0, position);
  const std::size_t line_start = before.rfind('\n') + 1;  // Wraps to 0 on the first line.
  const std::string_view line =
      text_.substr(line_start, text_.find_first_of("\r\n", position) - line_start);
  std::string indent(before.substr(line_start));
  std::ranges::replace_if(indent, [](char c) { return c != '\t'; }, ' ');
  fail("line {}, column {}: {}\n{}\n{}^", std::ranges::count(before, '\n') + 1, indent.size() + 1,
       message, line, indent);
}

}  // namespace primref
