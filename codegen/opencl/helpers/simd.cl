// For vectorised loops. $SPACE is an array's address space and $INDEX the type of an index into it; $IN and
// $BY tell those in a name.

// [any] Whether the mask has a true lane.
static bool lanes_any_int$N(int$N mask)
{
    return any(mask);
}

// [first] The first true lane.
static int lanes_first_int$N(int$N mask)
{
    int$N bits = mask & ((int$N)(1) << (31 - (int$N)($EACH{0x#})));
    return clz($OR{bits.s#});
}

// [extract] One lane of a vector.
static $S lanes_extract_$T($T vector, int lane)
{
    $S values[$N];
    vstore$N(vector, 0, values);
    return values[lane];
}

// [each] One lane at a time.
static $ATTRIBUTE$RESULT lanes_each_$NAME_$T($PARAMETERS)
{
    return ($RESULT)($EACH{$FUNCTION($ARGUMENTS)});
}

// [read] As vload, which PoCL does in small pieces.
static $T lanes_read_$T$IN($SPACE const $S* first)
{
    struct __attribute__((packed, aligned(sizeof($S)))) row { $T lanes; };
    return (($SPACE const struct row*)first)->lanes;
}

// [write] As vstore, which PoCL does in small pieces.
static void lanes_write_$T$IN($SPACE $S* first, $T vector)
{
    struct __attribute__((packed, aligned(sizeof($S)))) row { $T lanes; };
    (($SPACE struct row*)first)->lanes = vector;
}

// [load] Contiguous elements, for the lanes of the mask.
static $T lanes_load_$T$IN($SPACE const $S* array, long first, int$N mask)
{
    if (!lanes_any_int$N(~mask)) return lanes_read_$T$IN(array + first);
    return lanes_gather_some_$T$IN(array, first + (long$N)($EACH{0x#}), mask);
}

// [gather] An element for each lane of the mask.
static $T lanes_gather_$T$IN$BY($SPACE const $S* array, $INDEX$N at, int$N mask)
{
    if (!lanes_any_int$N(~mask)) return ($T)($EACH{array[at.s#]});
    return lanes_gather_some_$T$IN(array, convert_long$N(at), mask);
}

// [store] To contiguous elements, from the lanes of the mask.
static void lanes_store_$T$IN($SPACE $S* array, long first, int$N mask, $T vector)
{
    if (!lanes_any_int$N(~mask)) lanes_write_$T$IN(array + first, vector);
    else lanes_scatter_some_$T$IN(array, first + (long$N)($EACH{0x#}), mask, vector);
}

// [scatter] To an element for each lane of the mask.
static void lanes_scatter_$T$IN$BY($SPACE $S* array, $INDEX$N at, int$N mask, $T vector)
{
    if (!lanes_any_int$N(~mask)) $EACH{array[at.s#] = vector.s#};
    else lanes_scatter_some_$T$IN(array, convert_long$N(at), mask, vector);
}

// [gather_some] An inactive lane loads what an active one does.
static __attribute__((noinline)) $T lanes_gather_some_$T$IN($SPACE const $S* array, long$N at, int$N mask)
{
    if (!lanes_any_int$N(mask)) return 0;
    long places[$N];
    vstore$N(at, 0, places);
    at = convert_long$N(mask) ? at : places[lanes_first_int$N(mask)];
    return ($T)($EACH{array[at.s#]});
}

// [scatter_some] Kept apart, so that its callers are small.
static __attribute__((noinline)) void lanes_scatter_some_$T$IN($SPACE $S* array, long$N at, int$N mask, $T vector)
{
    $S values[$N];
    long places[$N];
    int on[$N];
    vstore$N(vector, 0, values);
    vstore$N(at, 0, places);
    vstore$N(mask, 0, on);
    for (int lane = 0; lane < $N; lane++) {
        if (on[lane]) array[places[lane]] = values[lane];
    }
}
