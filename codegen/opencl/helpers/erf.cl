// The error function on vectors, which PoCL computes one lane at a time.
//
// Below 1 it is x + x * P(x * x), and from there on 1 - exp(Q(x - 1)), until that rounds to 1. P and Q are
// minimax fits, Q's weighted by erfc. The result is within 2 ULPs.

// [multiply_add] PoCL's mad is never fused, and its fma is slow unless the processor has it.
static $T lanes_mad_$T($T x, $T y, $T z)
{
#ifdef __FMA__
    return fma(x, y, z);
#else
    return mad(x, y, z);
#endif
}

// [erf32] Two polynomials, with no branch.
static $T lanes_erf_$T($T x)
{
    $T square = x * x, beyond = fmin(fabs(x), ($T)(4)) - 1;
    $T near = lanes_mad_$T(7.88903853e-05f, square, -0.000802081719f);
    near = lanes_mad_$T(near, square, 0.00518953241f);
    near = lanes_mad_$T(near, square, -0.0268544424f);
    near = lanes_mad_$T(near, square, 0.112836003f);
    near = lanes_mad_$T(near, square, -0.37612626f);
    near = lanes_mad_$T(near, square, 0.128379166f);
    $T far = lanes_mad_$T(0.00018560118f, beyond, -0.00182626012f);
    far = lanes_mad_$T(far, beyond, 0.00989101175f);
    far = lanes_mad_$T(far, beyond, -0.0415007509f);
    far = lanes_mad_$T(far, beyond, -0.84311831f);
    far = lanes_mad_$T(far, beyond, -2.6389668f);
    far = lanes_mad_$T(far, beyond, -1.84960556f);
    return fabs(x) >= 1 ? copysign(1 - exp(far), x) : lanes_mad_$T(x, near, x);
}

// [erf64] Two polynomials, with no branch.
static $T lanes_erf_$T($T x)
{
    $T square = x * x, beyond = fmin(fabs(x), ($T)(6)) - 1;
    $T near = lanes_mad_$T(-7.801155614138402e-10, square, 1.3722956813492007e-08);
    near = lanes_mad_$T(near, square, -1.6209170986986424e-07);
    near = lanes_mad_$T(near, square, 1.6447516971387274e-06);
    near = lanes_mad_$T(near, square, -1.4924744600213323e-05);
    near = lanes_mad_$T(near, square, 0.00012055295316859014);
    near = lanes_mad_$T(near, square, -0.0008548325989561783);
    near = lanes_mad_$T(near, square, 0.00522397760742033);
    near = lanes_mad_$T(near, square, -0.026866170643275792);
    near = lanes_mad_$T(near, square, 0.11283791670945251);
    near = lanes_mad_$T(near, square, -0.3761263890318355);
    near = lanes_mad_$T(near, square, 0.12837916709551256);
    $T far = lanes_mad_$T(-4.867066637816976e-12, beyond, 1.1936784778287506e-10);
    far = lanes_mad_$T(far, beyond, -1.3194866372948825e-09);
    far = lanes_mad_$T(far, beyond, 8.520837683880895e-09);
    far = lanes_mad_$T(far, beyond, -3.3398538074808426e-08);
    far = lanes_mad_$T(far, beyond, 5.802925339549157e-08);
    far = lanes_mad_$T(far, beyond, 2.047817879824164e-07);
    far = lanes_mad_$T(far, beyond, -2.131903542524992e-06);
    far = lanes_mad_$T(far, beyond, 9.6713467560856e-06);
    far = lanes_mad_$T(far, beyond, -2.7198956227777617e-05);
    far = lanes_mad_$T(far, beyond, 2.629632199782679e-05);
    far = lanes_mad_$T(far, beyond, 0.00023731643488221455);
    far = lanes_mad_$T(far, beyond, -0.0019779012153083838);
    far = lanes_mad_$T(far, beyond, 0.01003382517894148);
    far = lanes_mad_$T(far, beyond, -0.04156109802505154);
    far = lanes_mad_$T(far, beyond, -0.8431072563594147);
    far = lanes_mad_$T(far, beyond, -2.6389675142347757);
    far = lanes_mad_$T(far, beyond, -1.8496055099332482);
    return fabs(x) >= 1 ? copysign(1 - exp(far), x) : lanes_mad_$T(x, near, x);
}
