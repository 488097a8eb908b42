// Which primref this is, and what it runs on.
#pragma once

#include <string>

#pragma GCC visibility push(default)
namespace primref {

/// Such as "0.1.0".
std::string version();
/// Such as "primref 0.1.0 (oneDNN 3.13.0, vector target AVX2)".
std::string describe_build();

}  // namespace primref
#pragma GCC visibility pop
