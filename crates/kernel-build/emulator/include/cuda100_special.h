// What special.cpp provides. It is linked when a kernel names anything in this namespace.
#pragma once

inline namespace cuda100_special {

double cuda100_sinpi(double x);
double cuda100_cospi(double x);
double cuda100_erfinv(double x);
double cuda100_erfcinv(double x);
double cuda100_erfcx(double x);
double cuda100_normcdf(double x);
// The modified Bessel function of the first kind, of order 0 or 1.
double cuda100_bessel_i(int order, double x);
double cuda100_length(double a, double b, double c, double d);
float cuda100_fast_sin(float x);
float cuda100_fast_cos(float x);

}  // namespace cuda100_special
