// What the host prims compute. Every function takes any double, and none throws.
#pragma once

namespace primref::special {

double erfinv(double x);
double erfcx(double x);
double ndtri(double p);

double lgamma(double x);
double digamma(double x);
double polygamma(double n, double x);
double hurwitz_zeta(double s, double q);
double igamma(double a, double x);
double igammac(double a, double x);

double airy_ai(double x);
double bessel_j(int order, double x);
double bessel_y(int order, double x);
double bessel_i(int order, double x);
double bessel_k(int order, double x);
double scaled_bessel_i(int order, double x);
double scaled_bessel_k(int order, double x);

/// All four kinds obey one recurrence, and differ in `first`, the polynomial of degree 1.
double chebyshev(double x, double n, double first);
double hermite_h(double x, double n);
double hermite_he(double x, double n);
double laguerre(double x, double n);
double legendre(double x, double n);

double gamma_quantile(double shape, double p);
double poisson_quantile(double rate, double p);
double binomial_quantile(double count, double chance, double p);

}  // namespace primref::special
