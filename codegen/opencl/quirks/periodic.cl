// [periodic] With PoCL, one huge lane would spoil the others.
static $T lanes_$NAME_$T($T x)
{
    $T result = $NAME(fabs(x) < 0x1p23f ? x : 0);
    if (all(fabs(x) < 0x1p23f)) return result;
    return fabs(x) < 0x1p23f ? result : lanes_each_$NAME_$T(x);
}
