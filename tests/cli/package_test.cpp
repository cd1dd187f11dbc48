// What `pyker compile` writes, and what it leaves alone.
#include "tests/cli/command.h"

namespace pyker::cli {
namespace {

namespace fs = std::filesystem;

using Package = Command;

const std::string kOne = "@kernel\ndef one(a): a[0] = 1\n";
const std::string kTwo = "@kernel\ndef two(a): a[0] = 2\n";

TEST_F(Package, ReplacesItsOwnFolderWithStaleFilesGone) {
  ASSERT_EQ(compile(kOne), 0) << err;
  fs::create_directory("k_cl/__pycache__");
  aot::write_file("k_cl/__pycache__/__init__.cpython-311.pyc", "");
  aot::write_file("k_cl/.DS_Store", "");
  ASSERT_EQ(compile(kTwo), 0) << err;
  std::string names;
  for (const auto& [name, contents] : snapshot()) names += name + " ";
  EXPECT_EQ(names,
            "k.py k_cl k_cl/__init__.py k_cl/manifest.json k_cl/native k_cl/native/two.txt k_cl/tuned "
            "k_cl/tuned/two.cl k_cl/two.cl ");
}

TEST_F(Package, AFailureReportsEachErrorOnceAndChangesNothing) {
  ASSERT_EQ(compile(kOne), 0) << err;
  const auto before = snapshot("k_cl");
  EXPECT_EQ(compile("def f(): return lost\n@kernel\ndef one(a):\n a[0] = f()\n a[1] = gone\n"
                    "@kernel\n@bind('global_work_size', 'away')\ndef two(a): a[0] = f()\n"),
            1);
  EXPECT_EQ(snapshot("k_cl"), before);
  std::string places;
  std::istringstream lines(err);
  for (std::string line; std::getline(lines, line);) {
    if (line.find(": error: ") != std::string::npos) places += line.substr(0, line.find(':', 5)) + " ";
  }
  EXPECT_EQ(places, "k.py:3 k.py:7 k.py:9 ") << err;
}

TEST_F(Package, NeverReplacesWhatItDidNotWrite) {
  const std::vector<std::pair<std::string, std::string>> intruders{
      {"notes.txt", "mine"},   {"extra.cl", "mine"},       {"__init__.py", "mine"},
      {"manifest.json", "{}"}, {"native/two.txt", "mine"}, {"sub/one.cl", ""}};
  for (const auto& [name, contents] : intruders) {
    for (const bool beside_a_package : {false, true}) {
      fs::remove_all("k_cl");
      ASSERT_TRUE(!beside_a_package || compile(kOne) == 0);
      fs::create_directories(fs::path("k_cl/" + name).parent_path());
      aot::write_file("k_cl/" + name, contents);
      const auto before = snapshot("k_cl");
      EXPECT_EQ(compile(kTwo), 1) << name;
      EXPECT_TRUE(said("will not replace k_cl"));
      EXPECT_EQ(snapshot("k_cl"), before);
    }
  }
  EXPECT_EQ(compile(kOne, {"-o", "."}), 1);
  EXPECT_EQ(compile(kOne, {"-o", "k.py"}), 1);
  EXPECT_EQ(aot::read_file("k.py"), kImports + kOne);
}

TEST_F(Package, AnEditedFileIsReplacedOnlyByForce) {
  for (const std::string name :
       {"one.cl", "native/one.txt", "manifest.json", "__init__.py", "k_cl.c", "k_cl.h"}) {
    ASSERT_EQ(compile(kOne, {"--emit", "c"}), 0) << err;
    const auto fresh = snapshot("k_cl");
    aot::write_file("k_cl/" + name, fresh.at(name) + " \n");
    const auto edited = snapshot("k_cl");
    EXPECT_EQ(compile(kTwo), 1) << name;
    EXPECT_TRUE(said(name + " has been edited"));
    EXPECT_EQ(snapshot("k_cl"), edited);
    EXPECT_EQ(compile(kOne, {"--emit", "c", "--force"}), 0) << err;
    EXPECT_EQ(snapshot("k_cl"), fresh);
  }
  aot::write_file("k_cl/notes.txt", "mine");
  EXPECT_EQ(compile(kOne, {"--force"}), 1);
}

TEST_F(Package, OtherLineEndsAndDeletedFilesAreNoEdits) {
  ASSERT_EQ(compile(kOne + kTwo), 0) << err;
  for (const auto& [name, contents] : snapshot("k_cl")) {
    if (fs::is_directory("k_cl/" + name)) continue;
    std::string converted;
    for (const char letter : contents) converted += letter == '\n' ? "\r\n" : std::string(1, letter);
    aot::write_file("k_cl/" + name, converted);
  }
  fs::remove("k_cl/two.cl");
  EXPECT_EQ(compile(kOne), 0) << err;
  EXPECT_FALSE(fs::exists("k_cl.old"));
}

TEST_F(Package, IsTheSameWhereverItIsMade) {
  ASSERT_EQ(compile(kOne), 0) << err;
  fs::create_directory("deep");
  fs::copy("k.py", "deep/k.py");
  ASSERT_EQ(pyker({"compile", fs::absolute("deep/k.py").string(), "-o", "new/out/"}), 0) << err;
  EXPECT_EQ(snapshot("new/out"), snapshot("k_cl"));
}

TEST_F(Package, NamesSuitPythonAndEveryFileSystem) {
  aot::write_file("2d-things.py", kImports + kOne + "@kernel\ndef ONE(a): a[0] = 1\n");
  ASSERT_EQ(pyker({"compile", "2d-things.py"}), 0) << err;
  EXPECT_TRUE(fs::exists("_2d_things_cl/one.cl"));
  EXPECT_TRUE(fs::exists("_2d_things_cl/ONE-2.cl"));
}

TEST_F(Package, NamesMayBeInAnyScript) {
  fs::create_directory(system::path_of("папка"));
  aot::write_file(system::path_of("папка/助手.py"), "def one(): return 1\n");
  aot::write_file(system::path_of("папка/核.py"),
                  kImports + "from 助手 import one\n@kernel\ndef été(a): a[0] = one()\n");
  // The second run must know the first one's files.
  for (int run = 0; run < 2; ++run) ASSERT_EQ(pyker({"compile", "папка/核.py", "--emit", "c"}), 0) << err;
  const std::string manifest = aot::read_file(system::path_of("папка/核_cl/manifest.json"));
  EXPECT_NE(manifest.find("核.py"), std::string::npos);
  EXPECT_EQ(manifest.find('\r'), std::string::npos);

  aot::write_file(system::path_of("папка/助手.py"), "def one(): return lost\n");
  EXPECT_EQ(pyker({"compile", "папка/核.py"}), 1);
  EXPECT_TRUE(said("папка/助手.py:1:"));
}

TEST_F(Package, EmittingIrWritesNothing) {
  ASSERT_EQ(compile(kOne, {"--emit", "ir"}), 0) << err;
  EXPECT_NE(out.find("one("), std::string::npos) << out;
  EXPECT_EQ(snapshot().size(), 1U);
}

TEST_F(Package, AnUnreadableInputIsStatusOne) {
  EXPECT_EQ(pyker({"compile", "absent.py"}), 1);
  EXPECT_TRUE(said("cannot read absent.py: No such file"));
  EXPECT_EQ(pyker({"compile", "."}), 1);
  EXPECT_TRUE(said("is a folder"));
}

TEST_F(Package, AWrongCallIsStatusTwo) {
  const std::vector<std::vector<std::string>> calls{{},
                                                    {"build"},
                                                    {"compile"},
                                                    {"compile", ""},
                                                    {"compile", "a.py", "b.py"},
                                                    {"compile", "a.py", "--fast"},
                                                    {"compile", "a.py", "--dtype", "half"},
                                                    {"compile", "a.py", "--emit", "ptx"},
                                                    {"cache", "drop"}};
  for (const auto& call : calls) {
    EXPECT_EQ(pyker(call), 2) << err;
    EXPECT_NE(err, "");
  }
  EXPECT_EQ(pyker({"--version"}), 0);
  EXPECT_EQ(out, "pyker " PYKER_VERSION "\n");
  EXPECT_EQ(pyker({"compile", "--help"}), 0);
  EXPECT_NE(out.find("--signature"), std::string::npos);
}

}  // namespace
}  // namespace pyker::cli
