"""Random kernels, checked against CPython. From tests/, see `python -m random_programs --help`.

| module | its job |
|---|---|
| `possible_types` | the types that an expression may have |
| `scope` | what a line may use, and the tables of kinds |
| `expressions`, `indices`, `statements` | one function for each kind; add one to grow the language |
| `sorts`, `instances`, `arrays` | values other than plain numbers, and the statements on them |
| `sequences` | loops and generators over sequences, `match`, nested functions |
| `groups` | the same for kernels with barriers |
| `arguments` | the parameters, and values and sizes for a launch |
| `program` | a seed's whole program |
| `reference` | runs it in CPython, and notes the items in which an int passes 64 bits |
| `check` | runs it on the device, and compares |
| `worker` | a process that checks many seeds |
"""
