// What `pyker compile` reads from a file that it does not run.
#include "abi/manifest.h"
#include "support/system_files.h"
#include "tests/cli/command.h"

namespace pyker::cli {
namespace {

class Source : public Command {
 protected:
  static abi::Specialisation first_specialisation() {
    return abi::read_manifest(aot::read_file("k_cl/manifest.json")).kernels.at(0).specialisations.at(0);
  }

  /// The global size that `value` binds after the statements `before`, for a vector of 10; or the errors.
  std::string size_of(const std::string& before, const std::string& value = "'N'",
                      const std::string& after = "") {
    if (compile(before + "\n@kernel\n@bind('global_work_size', " + value + ")\ndef k(a: pk.int8[:]): pass\n" +
                after) != 0) {
      return "refused";
    }
    const abi::Layout layout = abi::Layout::contiguous(abi::DType::Int8, {10});
    return std::to_string(
        abi::evaluate(first_specialisation().global_work_size.at(0), {{{{}, &layout}}}).as_integer());
  }
};

TEST_F(Source, AConstantSeesTheNamesOfItsOwnLine) {
  EXPECT_EQ(size_of("M = 2\nN = M * 3\nM = 100"), "6") << err;
  EXPECT_EQ(size_of("N = 2\nN += 3\nN, M = N * 2, N\nN: int = N + M"), "15") << err;
  EXPECT_EQ(size_of("SHAPE = 3, 4\nM, N = SHAPE"), "4") << err;
  EXPECT_EQ(size_of("if len(__name__): N = 1\nN = 2"), "2") << err;
}

TEST_F(Source, ADecoratorSeesItsOwnLineButAStringOrALambdaSeesTheEnd) {
  EXPECT_EQ(size_of("N = 1", "N", "N = 2"), "1") << err;
  EXPECT_EQ(size_of("N = 1", "'N'", "N = 2"), "2") << err;
  EXPECT_EQ(size_of("N = 1", "lambda a: a.size * N", "N = 2"), "20") << err;
  EXPECT_EQ(size_of("N = 3", "lambda a, n=N: len(a) * n", "N = 2"), "30") << err;
}

TEST_F(Source, WhatWouldHaveToBeRunIsNeverGuessed) {
  for (const char* change : {"if __name__: N = 2", "for N in range(3): pass", "try: N = 2\nfinally: pass",
                             "def f():\n global N\n N = 2", "N = int(input())", "def f(): return 2\nN = f()",
                             "print(N := 2)", "from elsewhere import N", "from elsewhere import *",
                             "globals().update(N=2)", "class N: pass", "N, *rest = 1, 2", "del N"}) {
    EXPECT_EQ(size_of(std::string("N = 1\n") + change), "refused") << change;
    EXPECT_TRUE(said("'N'")) << change;
  }
}

TEST_F(Source, LongChainsOfGlobalsNeitherOverflowNorExplode) {
  std::string deep = "N = 1\n";
  std::string doubling = deep;
  for (int line = 0; line < 100; ++line) {
    deep += "N = " + std::string(200, '+') + "N + 1\n";
    doubling += "N = N, N\n";
  }
  EXPECT_EQ(size_of(deep), "101") << err;
  EXPECT_EQ(size_of(deep + deep.substr(6) + deep.substr(6)), "refused");
  EXPECT_EQ(size_of(doubling), "refused");
}

TEST_F(Source, LibrariesAreKnownUnderEveryFormOfImport) {
  EXPECT_EQ(size_of("from math import pi as p, floor\nN = floor(p)"), "3") << err;
  EXPECT_EQ(size_of("from math import *\nN = ceil(e)"), "3") << err;
  EXPECT_EQ(size_of("import pyker.clrt\nN = pyker.round_up(5, 4)"), "8") << err;
  EXPECT_EQ(size_of("", "'round_up(a.size, 8) + pk.round_up(1, 2)'"), "18") << err;
  aot::write_file(
      "k.py",
      "from pyker import *\nfrom pyker.clrt import *\n@kernel\ndef k(a): a[get_global_id(0)] = sqrt(a[0])");
  EXPECT_EQ(pyker({"compile", "k.py"}), 0) << err;
}

TEST_F(Source, TheUsersOwnModulesAreFollowed) {
  std::filesystem::create_directory("parts");
  aot::write_file("parts/__init__.py", "from . import sizes\nfrom .sizes import *\n");
  aot::write_file("parts/sizes.py", "raise SystemExit\nN = 7\n_HIDDEN = 1\ndef twice(x): return 2 * x\n");
  EXPECT_EQ(size_of("from parts import N"), "7") << err;
  EXPECT_EQ(size_of("import parts.sizes", "'parts.sizes.N'"), "7") << err;
  EXPECT_EQ(size_of("N = 1\n_HIDDEN = 2\nfrom parts import *", "'N * _HIDDEN'"), "14") << err;
  EXPECT_EQ(size_of("from parts import sizes\nsizes.N = 8", "'sizes.N'"), "refused");
  EXPECT_EQ(size_of("from parts import sizes\nsetattr(sizes, 'N', 8)", "'sizes.N'"), "refused");
  EXPECT_EQ(compile("from parts import twice\n@kernel\ndef k(a): a[0] = twice(a[0])"), 0) << err;
}

TEST_F(Source, AnyModuleThatIsImportedMayChangeAnother) {
  aot::write_file("config.py", "N = 1\n");
  aot::write_file("renamed.py", "import config as settings\n");
  aot::write_file("middle.py", "try: import local\nexcept ImportError: pass\n");
  const auto after = [&](const std::string& local) {
    aot::write_file("local.py", local);
    return size_of("import config, middle", "'config.N'");
  };
  for (const char* change :
       {"import config\nconfig.N = 5", "import config as c\nc.N += 4", "import config\nc = config\nc.N = 5",
        "from renamed import settings\nsettings.N = 5", "from renamed import *\nsettings.N = 5",
        "import config\ndef tune(m): m.N = 5\ntune(config)", "import config\nvars(config).update(N=5)",
        "import config\nconfig.__dict__['N'] = 5", "import config\nfor k in 'N': setattr(config, k, 5)",
        "import sys\nsys.modules['config'].N = 5", "__import__('config').N = 5",
        "import config\ndel config.N", "import config\nexec('config.N = 5')"}) {
    EXPECT_EQ(after(change), "refused") << change;
    EXPECT_TRUE(said("runs the file only with --import")) << change;
  }
  for (const char* harmless : {"import config\nconfig.M = config.N", "import config\nprint(config)",
                               "import config\ndef f(args): args.N = config.N; return vars(args)"}) {
    EXPECT_EQ(after(harmless), "1") << harmless << err;
  }
}

TEST_F(Source, TheInputsPackageRunsBeforeIt) {
  std::filesystem::create_directory("app");
  aot::write_file("app/config.py", "N = 1\n");
  aot::write_file("app/__init__.py", "from . import config\nconfig.N = 5\n");
  aot::write_file("app/k.py", kImports + "from .config import N\n@pk.task\ndef k(): return N\n");
  EXPECT_EQ(pyker({"compile", "app/k.py"}), 1);
  EXPECT_TRUE(said("runs the file only with --import"));
}

TEST_F(Source, AGlobalMayChangeThroughReflection) {
  for (const char* change : {"def load(): globals()['N'] = 2", "g = globals()", "load(globals())",
                             "import sys\nsys.modules[__name__].N = 2", "import k as me\nme.N = 2"}) {
    EXPECT_EQ(size_of(std::string("N = 1\n") + change), "refused") << change;
  }
  EXPECT_EQ(size_of("N = 1\ndef main(): run(globals()['N'], sorted(globals()), globals=globals())"), "1")
      << err;
}

TEST_F(Source, ChangesToOtherObjectsAreNeverMissed) {
  EXPECT_EQ(size_of("import math\nmath.pi = 4", "'int(math.pi)'"), "refused");
  EXPECT_EQ(size_of("def f(x=1): return x\nf.__defaults__ = (2,)", "1"), "refused");
  EXPECT_EQ(size_of("class P: K = 1\nfor name in 'K': setattr(P, name, 2)", "'P.K'"), "refused");
  aot::write_file("parts.py", "__all__ = []\nN = 2\n__all__.append('N')\n");
  EXPECT_EQ(size_of("N = 1\nfrom parts import *"), "refused");
  EXPECT_EQ(compile("F = {'single'}\nF.clear()\n@kernel(fastmath=F)\ndef k(a): a[0] = 1"), 1);
  aot::write_file("early.py", "from k import M as N\n");
  EXPECT_EQ(size_of("M = 1\nfrom early import N\nM = 2"), "refused");
  EXPECT_TRUE(said("circular import"));
}

const std::string kClasses = "from dataclasses import dataclass, field\nfrom typing import NamedTuple\n";

TEST_F(Source, ClassesAreReadFromOtherModulesWithoutRunningThem) {
  aot::write_file("shapes.py", kClasses +
                                   "raise SystemExit\nclass Tile(NamedTuple):\n w: int\n h: int = 3\n"
                                   "class Limits:\n LOW = 2\n HIGH = LOW * 4\nTILE = Tile(2)\n");
  EXPECT_EQ(size_of("from shapes import *\nLOW = 1\nN = TILE.w * Tile(1).h + Limits.HIGH"), "14") << err;
}

TEST_F(Source, AMethodThatMakesAConstantSeesTheGlobalsOfThatLine) {
  EXPECT_EQ(size_of(kClasses + "@dataclass\nclass P:\n x: int\n def __post_init__(self): self.x *= M\n"
                               "M = 2\np = P(3)\nM = 100",
                    "'p.x'"),
            "6")
      << err;
}

TEST_F(Source, AnInstanceOrAClassThatMayChangeIsNeverGuessed) {
  const std::string before = kClasses + "@dataclass\nclass P:\n x: int\n K = 1\np = P(3)\n";
  EXPECT_EQ(size_of(before, "'p.x + p.K'"), "4") << err;
  for (const char* change : {"p.x = 4", "q = p\nq.x += 1", "def f(v): v.x = 4", "setattr(p, input(), 4)",
                             "vars(p).update(x=4)", "P.K = 2", "p.K = 2"}) {
    EXPECT_EQ(size_of(before + change, "'p.x + p.K'"), "refused") << change;
    EXPECT_TRUE(said("runs the file only with --import")) << change;
  }
}

TEST_F(Source, AClassThatWouldHaveToBeRunIsRefused) {
  for (const char* type :
       {"@other\nclass P: K = 1", "class P(metaclass=type): K = 1", "class P(int): K = 1",
        "class P:\n K = 1\n if input(): K = 2", "class P:\n K = 1\n __getattribute__ = other",
        "class B:\n def __init_subclass__(c): pass\nclass P(B): K = 1"}) {
    EXPECT_EQ(size_of(type, "'P.K'"), "refused") << type;
    EXPECT_TRUE(said("a class that only running the file would determine")) << type;
  }
}

TEST_F(Source, NamedTuplesMayComeFromTheFactory) {
  const std::string import = "from collections import namedtuple\n";
  for (const char* type :
       {"P = namedtuple('P', 'x, y', defaults=[5])", "P = namedtuple('P', ['x', 'y'], defaults=(1, 5))",
        "NAMES = 'x', 'y'\nclass P(namedtuple('Base', NAMES, defaults=(5,))): pass"}) {
    EXPECT_EQ(size_of(import + type + "\np = P(3)", "'p.x * p[1]'"), "15") << type << err;
  }
  for (const char* arguments : {"'P'", "'P', input()", "'P', 'x x'", "'P', 'x', rename=True",
                                "'P', 'x', defaults=(1, 2)", "*('P', 'x')"}) {
    EXPECT_EQ(size_of(import + "P = namedtuple(" + arguments + ")", "'P(1).x'"), "refused") << arguments;
  }
}

TEST_F(Source, AGlobalArrayIsToBePassed) {
  for (const std::string value :
       {"[1, 2]", "np.array([1, 2])", "pk.int2(1, 2)", "np.zeros(2, [('x', int)])"}) {
    EXPECT_EQ(compile("W = " + value + "\n@kernel\ndef k(a): a[0] = W[0]"), 1) << value;
    EXPECT_TRUE(said("use a tuple, or pass an array as an argument")) << value;
  }
}

TEST_F(Source, APackageCannotReturnAnInstance) {
  EXPECT_EQ(compile(kClasses + "class P(NamedTuple):\n x: int\n@pk.task\ndef k(): return P(1)"), 1);
  EXPECT_TRUE(said("cannot print or return a dataclass"));
}

TEST_F(Source, ATaskHasNoWorkSizes) {
  EXPECT_EQ(compile("@pk.task\n@bind('global_work_size', 2)\ndef k(): pass"), 1);
  EXPECT_TRUE(said("a task runs once"));
}

TEST_F(Source, AMisspeltNameGetsASuggestion) {
  aot::write_file("parts.py", "WIDTH = 1");
  EXPECT_EQ(compile("import parts\nLIMIT = 1\n@kernel\ndef k(a):\n a[0] = LIMTI\n a[1] = parts.WIDHT"), 1);
  EXPECT_TRUE(said("'LIMIT'"));
  EXPECT_TRUE(said("'WIDTH'"));
}

TEST_F(Source, CircularImportsEnd) {
  aot::write_file("one.py", "from two import N\nfrom two import *\nfrom k import *");
  aot::write_file("two.py", "from one import N\nfrom one import *\nfrom k import *");
  EXPECT_EQ(size_of("from one import N"), "refused");
  EXPECT_EQ(size_of("from one import *", "'len(a)'"), "10") << err;
}

TEST_F(Source, ErrorsInAnotherModuleNameIt) {
  std::filesystem::create_directory("src");
  aot::write_file("src/helpers.py", "def f(x):\n    return missing\n");
  aot::write_file("src/k.py", kImports + "from helpers import f\n@kernel\ndef k(a): a[0] = f(1)");
  EXPECT_EQ(pyker({"compile", "src/k.py"}), 1);
  EXPECT_TRUE(said("src/helpers.py:2:12: error"));
}

TEST_F(Source, ADecoratedHelperIsRefused) {
  EXPECT_EQ(compile("import functools\n@functools.cache\ndef f(x): return x\n@kernel\ndef k(a): a[0] = f(1)"),
            1);
  EXPECT_TRUE(said("line 4 of k.py"));
}

TEST_F(Source, DecoratorsWorkInAnyOrderAndSpelling) {
  ASSERT_EQ(compile("from pyker import bind as b\n@b(value=(2, 2), name='local_work_size')\n"
                    "@pk.kernel(exact_work_sizes=True, fastmath={'contract'}, boundscheck=False)\n"
                    "@b('global_work_size', (4, 6))\ndef k(a): a[0] = 1"),
            0)
      << err;
  const abi::Specialisation found = first_specialisation();
  EXPECT_TRUE(found.signature.keeps_work_sizes);
  EXPECT_EQ(found.global_work_size.at(1).constant.as_integer(), 6);
  EXPECT_EQ(found.local_work_size.size(), 2U);
  EXPECT_TRUE(found.entry_points[0].error_sites.empty());
}

TEST_F(Source, AKernelCanBeMadeByACall) {
  ASSERT_EQ(
      compile(
          "def f(a): a[0] = 1\nfast = kernel(fastmath=True)\none = kernel(bind('global_work_size', 3)(f))\n"
          "two = fast(f)\nalias = one\nresult = one(np.zeros(3))"),
      0)
      << err;
  EXPECT_EQ(snapshot("k_cl").size(), 10U);  // With native/, and its two files.
  EXPECT_TRUE(std::filesystem::exists("k_cl/two.cl"));
  EXPECT_EQ(first_specialisation().global_work_size.at(0).constant.as_integer(), 3);
}

TEST_F(Source, ABadDecoratorIsAnErrorOnItsLine) {
  for (const char* decorator :
       {"@bind('global_size', 1)", "@bind('global_work_size')", "@bind",
        "@bind('global_work_size', 'a.size +')", "@bind('global_work_size', 'b.size')",
        "@bind('global_work_size', 'a[0]')", "@bind('global_work_size', 1.5)",
        "@bind('global_work_size', lambda b: 1)", "@bind('local_work_size', 0)",
        "@bind('global_work_size', (1, 1, 1, 1))", "@kernel(fast=True)", "@kernel(True)",
        "@kernel(fastmath={'quick'})", "@kernel(boundscheck=0.5)"}) {
    const std::string first = std::string_view(decorator).starts_with("@bind") ? "@kernel\n" : "\n";
    EXPECT_EQ(compile(first + decorator + "\ndef k(a): a[0] = 1"), 1) << decorator;
    EXPECT_TRUE(said("k.py:4:")) << decorator;
  }
}

TEST_F(Source, KernelsThatAreLeftOutAreNamed) {
  EXPECT_EQ(
      compile("def make():\n @kernel\n def inner(a): pass\n@bind('global_work_size', 1)\ndef half(a): pass"),
      1);
  EXPECT_TRUE(said("error: 'inner' is not defined at module level"));
  EXPECT_TRUE(said("half (line 7) is not compiled"));
}

}  // namespace
}  // namespace pyker::cli
