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
