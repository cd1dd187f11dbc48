// The atomic operations that OpenCL C 1.2 lacks. $WORD is the unsigned type that it has them for.

// [update] It tries again until no other item comes between.
static $T atomic_$OP_$SPACE_$T($SPACE $T* element, $T value)
{
    for ($WORD guess = 0;;) {
        $T old = as_$T(guess);
        $WORD found = $FAMILY_cmpxchg(($SPACE $WORD*)element, guess, as_$WORD($UPDATE));
        if (found == guess) return old;
        guess = found;
    }
}

// [update_in_word] By way of the word that holds the element, until no other item comes between.
static $T atomic_$OP_$SPACE_$T($SPACE $T* element, $T value)
{
    size_t place = (size_t)element % 4;
    $SPACE uint* word = ($SPACE uint*)(($SPACE uchar*)element - place);
    union { uint whole; $T parts[4 / sizeof($T)]; } next;
    for (uint guess = 0;;) {
        next.whole = guess;
        $T old = next.parts[place / sizeof($T)];
        next.parts[place / sizeof($T)] = $UPDATE;
        uint found = atomic_cmpxchg(word, guess, next.whole);
        if (found == guess) return old;
        guess = found;
    }
}

// [xchg] By way of the bits.
static $T atomic_xchg_$SPACE_$T($SPACE $T* element, $T value)
{
    return as_$T($FAMILY_xchg(($SPACE $WORD*)element, as_$WORD(value)));
}

// [cmpxchg] By way of the bits.
static $T atomic_cmpxchg_$SPACE_$T($SPACE $T* element, $T expected, $T value)
{
    return as_$T($FAMILY_cmpxchg(($SPACE $WORD*)element, as_$WORD(expected), as_$WORD(value)));
}
