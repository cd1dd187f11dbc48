// [report_error] The first item to fail leaves its site number and two values for the host.
static void report_error(global int* error, int site, long first, long second)
{
    if (atomic_cmpxchg(error, 0, site) == 0) {
        global long* values = (global long*)(error + 2);
        values[0] = first;
        values[1] = second;
    }
}

// [round_to_half] A float16 is kept in a float, and rounded after each operation.
static float round_to_half_$T($T x)
{
    ushort bits;
    vstore_half_rte(x, 0, (half*)&bits);
    return vload_half(0, (const half*)&bits);
}

// [times_power_of_two] ldexp, for an exponent of any size.
static $T times_power_of_two_$T($T x, $T exponent)
{
    return ldexp(x, (int)clamp(exponent, ($T)-4000, ($T)4000));
}
