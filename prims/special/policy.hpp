// How Boost.Math is called.
#pragma once

#include <boost/math/policies/policy.hpp>

#include <limits>

namespace primref::special {

namespace policies = boost::math::policies;

/// Errors give NaN or an infinity, because no exception may leave a kernel. Staying in float64
/// makes the results the same whatever `long double` is.
inline constexpr policies::policy<
    policies::domain_error<policies::ignore_error>, policies::pole_error<policies::ignore_error>,
    policies::overflow_error<policies::ignore_error>,
    policies::evaluation_error<policies::ignore_error>,
    policies::rounding_error<policies::ignore_error>, policies::promote_double<false>>
    kQuiet;

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();
inline constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();

}  // namespace primref::special
