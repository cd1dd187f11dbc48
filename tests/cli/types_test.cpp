#include "tests/cli/command.h"

namespace pyker::cli {
namespace {

class Types : public Command {
 protected:
  /// The signatures that are compiled, with "; " between them, or else the errors.
  std::string signatures(const std::string& text,
                         const std::vector<std::string>& flags = {"--dtype", "float32"}) {
    if (compile(text, flags) != 0) return err;
    std::istringstream lines(out.substr(out.find('\n') + 1));
    std::string all;
    for (std::string line; std::getline(lines, line);) all += (all.empty() ? "" : "; ") + line.substr(2);
    return all;
  }
};

TEST_F(Types, DefaultToBothFloatsAndSaySo) {
  EXPECT_EQ(signatures("@kernel\ndef k(a, x): a[0] = x", {}),
            "k(a: float32[:], x: float); k(a: float32[:], x: int); k(a: float32[:], x: float32); "
            "k(a: float64[:], x: float); k(a: float64[:], x: int); k(a: float64[:], x: float64)");
  EXPECT_TRUE(said("float32 and float64"));
}

TEST_F(Types, AnIntegerDtypeTakesPythonInts) {
  EXPECT_EQ(signatures("@kernel\ndef k(a, x): a[0] = a[0] & x", {"--dtype", "uint8", "--dtype", "uint8"}),
            "k(a: uint8[:], x: int); k(a: uint8[:], x: uint8)");
  EXPECT_EQ(err, "");
}

TEST_F(Types, FewScalarsComeInEveryMixAndManyInTwo) {
  EXPECT_EQ(signatures("@kernel\ndef k(a, x=0.5, on=1): a[0] = x if on else 0"),
            "k(a: float32[:], x: float, on: int); k(a: float32[:], x: int, on: int); "
            "k(a: float32[:], x: float, on: bool); k(a: float32[:], x: int, on: bool)");
  EXPECT_EQ(signatures("@kernel\ndef k(a: pk.float32[()], w, x, y, z): a[()] = w + x + y + z"),
            "k(a: float32[()], w: float, x: float, y: float, z: float); k(a: float32[()], w: int, x: int, y: "
            "int, z: int); "
            "k(a: float32[()], w: float32, x: float32, y: float32, z: float32)");
}

TEST_F(Types, OnlyTheScalarTypesThatCompileAreKept) {
  EXPECT_EQ(signatures("@kernel\ndef k(a, x): a[0] = x & 1"), "k(a: float32[:], x: int)");
  EXPECT_TRUE(said("not compiled for NumPy float32 scalars"));
}

TEST_F(Types, WhatIsOnlyTestedIsABool) {
  EXPECT_EQ(
      signatures(
          "def f(b): return 1 if not b else 2\n@kernel\ndef k(a, on):\n if on and a[1] > 0: a[0] = f(on)"),
      "k(a: float32[:], on: bool); k(a: float32[:], on: int)");
  EXPECT_EQ(signatures("@kernel\ndef k(a, x):\n if x: a[0] = x").find("bool"), std::string::npos);
}

TEST_F(Types, RankComesFromSlicesLoopsMethodsAndClosures) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"out[0] = a[1:][0]", "float32[:]"},
      {"out[0] = a[:, 1][0]", "float32[:, :]"},
      {"out[0] = a[..., 1].sum()", "float32[:, :]"},
      {"out[0] = a[None, :][0, 1]", "float32[:]"},
      {"out[0] = a[:, np.newaxis][1, 0]", "float32[:]"},
      {"out[0] = a.T[0, 1]", "float32[:, :]"},
      {"out[0] = out[:a].sum()", "int"},
      {"for row in a:\n  for x in row: out[0] += x", "float32[:, :]"},
      {"for j, (x, row) in enumerate(zip(out, a)): out[j] = x + row[0]", "float32[:, :]"},
      {"for j in reversed(a): out[j] = 1", "int64[:]"},
      {"out[0] = sum(x * x for x in a[0] if x > 0)", "float32[:, :]"},
      {"out[0], _ = np.modf(a[0])", "float32[:]"},
      {"row, column = divmod(a, 4)\n out[row] = column", "int"},
      {"out[0] = np.array([[a[0], 1], [2, 3]])[0, 1]", "float32[:]"},
      {"out[0] = np.amax(a[0])", "float32[:, :]"},
      {"out[0] = max(a)", "float32[:]"},
      {"out[0] = a[0].mean()", "float32[:, :]"},
      {"out[0] = a.sum(axis=1)[0]", "float32[:, :]"},
      {"out[0] = ((a[0] - a[1]) ** 2).sum()", "float32[:, :]"},
      {"out[0] = np.sum(np.sqrt(a))", "float32[:]"},
      {"out[0] = np.dot(a[0], out)", "float32[:, :]"},
      {"out[0] = np.linalg.norm(a[0])", "float32[:, :]"},
      {"out[0] = pk.float4(a[0]).x", "float32[:, :]"},
      {"pk.atomic.add(a, (0, 1), out[0])", "float32[:, :]"},
      {"pk.atomic.add(out, a[0], 1)", "int64[:]"},
      {"out[0] = pk.local_array(a, np.float32)[0]", "int"},
      {"out[0] = np.zeros((a, 2))[0, 0]", "int"},
      {"def at(j): return a[j, j]\n out[0] = at(1)", "float32[:, :]"},
      {"out[0] = (lambda m: lambda j: m[j][j])(a)(1)", "float32[:, :]"},
      {"match out[0] > 0:\n  case True: out[0] = a[0, 0]", "float32[:, :]"},
  };
  for (const auto& [body, type] : cases) {
    EXPECT_EQ(signatures("@kernel\ndef k(out, a):\n " + body), "k(out: float32[:], a: " + type + ")") << body;
    EXPECT_EQ(err, "") << body;
  }
}

TEST_F(Types, WhatIsGivenARowHasRows) {
  for (const std::string value :
       {"a[0, :] - a[0].mean()", "np.sqrt(a[0, :])", "a[0, 0], 1", "pk.float2(a[0, 0], 1) * 2",
        "np.zeros(2) + a[0, 0]", "np.array([a[0, 0], 1])", "np.ones((2, 2))[0] * a[0, 0]"}) {
    EXPECT_EQ(signatures("@kernel\ndef k(out, a): out[0] = " + value),
              "k(out: float32[:, :], a: float32[:, :])")
        << value;
  }
  for (const std::string value :
       {"(np.zeros(2) + a[0]).sum() + a[0, 0]", "pk.float2(a[0, 0], 1).x", "np.zeros(2)[0] + a[0, 0]",
        "np.dot(a[0], np.ones(2))", "sum(a[0] * 2) + a[0, 0]", "len(a[0])", "(a[0, :] * 2)[1]"}) {
    EXPECT_EQ(signatures("@kernel\ndef k(out, a): out[0] = " + value), "k(out: float32[:], a: float32[:, :])")
        << value;
  }
}

TEST_F(Types, AnArrayThatIsOnlyTestedMayHoldBools) {
  EXPECT_EQ(signatures("@kernel\ndef k(a, mask):\n if mask[0]: a[0] = 1"),
            "k(a: float32[:], mask: bool_[:]); k(a: float32[:], mask: float32[:])");
}

TEST_F(Types, NDArrayGivesTheElementsAndUseTheRank) {
  EXPECT_EQ(signatures("from numpy.typing import NDArray\nimport numpy.typing as npt\n@kernel\n"
                       "def k(a: NDArray[np.uint8], b: npt.NDArray[np.int16], c: NDArray): a[0, 0] ^= b[0]"),
            "k(a: uint8[:, :], b: int16[:], c: float32[:])");
}

TEST_F(Types, AConstThatMustBeConstantIsExplained) {
  EXPECT_EQ(compile("@kernel\ndef k(a, n: pk.const): a[0] = len(tuple(i for i in range(n)))"), 1);
  EXPECT_TRUE(said("a package takes 'n' as an ordinary argument"));
}

TEST_F(Types, AGuessIsNamed) {
  EXPECT_EQ(compile("@kernel\ndef k(out, a, b): out[:] = a + b[:]"), 0);
  EXPECT_TRUE(said("k: 'a' is taken to be a number; annotate it"));
  EXPECT_FALSE(said("'b'"));
  EXPECT_EQ(compile("@kernel\ndef k(out, a): out[0] = (np.ones(3) * a[0]).sum()"), 0);
  EXPECT_TRUE(said("'a' is taken to be an array of rank 1"));
}

TEST_F(Types, NumPysMaxIsPointedOut) {
  EXPECT_EQ(compile("from numpy import *\n@kernel\ndef k(a): a[0] = max(a[0], 0)"), 0);
  EXPECT_TRUE(said("rank 3, as max() here is NumPy's"));
}

TEST_F(Types, AGlobalMayBeAFactorial) {
  EXPECT_EQ(compile("import math\nC = 1 / math.factorial(3)\n@kernel\ndef k(a): a[0] = C"), 0);
}

TEST_F(Types, AUseThatIsNotFollowedSuggestsAnnotations) {
  EXPECT_EQ(compile("from typing import NamedTuple\nclass Box(NamedTuple):\n data: object\n"
                    "@kernel\ndef k(out, a): out[0] = Box(a).data[0, 0]"),
            1);
  EXPECT_TRUE(said("annotate the parameters"));
  EXPECT_EQ(compile("@kernel\ndef k(a): a[0] = missing"), 1);
  EXPECT_FALSE(said("annotate"));
}

TEST_F(Types, ArraysMayBeHalfOrComplex) {
  EXPECT_EQ(signatures("@kernel\ndef k(a, b: pk.float16[:], x): a[0] = b[0] * x", {"--dtype", "complex64"}),
            "k(a: complex64[:], b: float16[:], x: float); k(a: complex64[:], b: float16[:], x: int); "
            "k(a: complex64[:], b: float16[:], x: float32)");
  EXPECT_EQ(signatures("@kernel\ndef k(a, x): a[0] = x", {"--signature", "k(complex128[:], float16)"}),
            "k(a: complex128[:], x: float16)");
}

TEST_F(Types, ComplexScalarsAndVectorsAreRefused) {
  for (const std::string type : {"complex", "np.complex64", "pk.float4[:]", "pk.float4"}) {
    EXPECT_EQ(compile("@kernel\ndef k(x: " + type + "): pass"), 1) << type;
    EXPECT_TRUE(said("a compiled package cannot take a")) << type;
  }
  EXPECT_EQ(compile("@kernel\ndef k(x): pass", {"--signature", "k(complex)"}), 2);
  EXPECT_TRUE(said("complex scalar"));
}

TEST_F(Types, AKernelWhoseTypesAreUnknownIsAnErrorUnlessOthersAreNamed) {
  for (const std::string kernel :
       {"k(a, p: P): pass", "k(a, p): a[0] = p.x", "k(a, p): a[0] = p[0]['x']", "k(a, p): a[0] = p[0].x",
        "k(a, p): a[0] = p(1)", "k(a, p): a[0] = p == 'wrap'"}) {
    const std::string text =
        "import dataclasses\n@dataclasses.dataclass\nclass P: x: int\n@kernel\ndef " + kernel;
    const std::string both = text + "\n@kernel\ndef other(a): a[0] = 1";
    EXPECT_EQ(compile(both), 1);
    EXPECT_TRUE(said("the types of k are not known")) << kernel;
    EXPECT_EQ(compile(both, {"--only", "other"}), 0) << err;
    EXPECT_EQ(compile(text), 1) << kernel;
  }
  EXPECT_EQ(compile("@kernel\ndef k(a): a[0] = a.szie"), 1);
  EXPECT_TRUE(said("'size'"));
}

TEST_F(Types, RankComesFromUse) {
  EXPECT_EQ(
      signatures(R"(
def corner(m, k): return m[k, k, k]
@kernel
def k(a, b, c, d, e, f, g):
    h, w = c.shape
    alias = f
    a[0, 1] = b[0][1] + h + d.shape[2] + corner(k=0, m=e) + alias[0, 0] + g[()]
)"),
      "k(a: float32[:, :], b: float32[:, :], c: float32[:, :], d: float32[:, :, :], e: float32[:, :, :], "
      "f: float32[:, :], g: float32[()])");
}

TEST_F(Types, RankComesFromTheBoundShapeAndTheIds) {
  EXPECT_EQ(signatures("@kernel\n@bind('global_work_size', 'like.shape')\n"
                       "def k(like, out): out[clrt.get_global_id(0) + clrt.get_global_id(1)] = 1"),
            "k(like: float32[:, :], out: float32[:])");
}

TEST_F(Types, IndicesAndCountsAreIntegers) {
  EXPECT_EQ(
      signatures(R"(
def after(j): return j + 1
@kernel
@bind('global_work_size', 'round_up(items, 4)')
def k(a, order, steps, shift, n, items, position):
    i = clrt.get_global_id(0)
    if i < n - 1:
        for s in range(steps):
            a[after(order[i])] += a[int(position[i])] + (s << shift)
)"),
      "k(a: float32[:], order: int64[:], steps: int, shift: int, n: int, items: int, position: float32[:])");
}

TEST_F(Types, AnnotationsAndDefaultsFixThem) {
  EXPECT_EQ(signatures(R"(
Image = pk.uint8[:, :]
@kernel
def k(a: Image, b: "pk.int32[()]", c: np.float32, d: int, e: pk.bool_, f: np.ndarray, g=2, *, h=True):
    f[g] = 0
)"),
            "k(a: uint8[:, :], b: int32[()], c: float32, d: int, e: bool_, f: float32[:], g: int, h: bool)");
}

TEST_F(Types, AMisspeltAnnotationIsAnError) {
  EXPECT_EQ(compile("@kernel\ndef k(a: pk.flaot32[:], b: 'pk.int8[2]'): pass"), 1);
  EXPECT_TRUE(said("k.py:4:10: error: pyker.flaot32 is not a type"));
  EXPECT_TRUE(said("k.py:4:28: error: an array type has one ':'"));
}

TEST_F(Types, ADefaultMustBeANumberAndHidesNoOtherError) {
  EXPECT_EQ(compile("@kernel\ndef k(a, b=None):\n  a[0] = missing"), 1);
  EXPECT_TRUE(said("must be a number"));
  EXPECT_TRUE(said("k.py:5:10:"));
}

TEST_F(Types, ASignatureReplacesTheDtypesOfItsKernelAlone) {
  EXPECT_EQ(
      signatures("@kernel\ndef k(a, n=1): a[0] = n\n@kernel\ndef other(a): a[0] = 1",
                 {"--signature", "k(int16[:], int8)", "--signature", "k(bool_[:])", "--dtype", "int32"}),
      "k(a: int16[:], n: int8); k(a: bool_[:], n: int); other(a: int32[:])");
}

TEST_F(Types, ABadSignatureIsAWrongCall) {
  for (const char* signature :
       {"k", "k(", "k(float)", "k(real[:], int)", "j(float32[:], int)", "k(float32[:], float)"}) {
    EXPECT_EQ(compile("@kernel\ndef k(a, n: int): a[0] = n", {"--signature", signature}), 2) << signature;
    EXPECT_TRUE(said(signature));
  }
}

TEST_F(Types, ADtypeThatDoesNotSuitSuggestsTheFlag) {
  EXPECT_EQ(compile("@kernel\ndef k(a): a[0] = a[0] ^ 1"), 1);
  EXPECT_TRUE(said("--dtype int64"));
  EXPECT_EQ(compile("@kernel\ndef k(a): a[0] = missing"), 1);
  EXPECT_FALSE(said("--dtype"));
}

}  // namespace
}  // namespace pyker::cli
