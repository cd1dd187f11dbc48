def stand_in(value: object) -> object:
    return None
