#include "abi/packaged_program.h"

#include "abi/json_reading.h"

namespace pyker::abi {
namespace {

using namespace json_reading;
using Kind = Step::Kind;

constexpr int kMostWords = 1 << 24;

ProgramResult read_result(const Value& value) {
  ProgramResult result{read_argument(value).type};
  if (!result.type.is_array()) return result;
  result.whole_rank = value["whole_rank"].integer(kMaxArrayRank);
  result.axes = value["axes"].list(
      [&](const Value& axis) { return axis.json() == -1 ? -1 : axis.integer(result.whole_rank - 1); });
  value.require(std::ssize(result.axes) == result.type.rank, "has the wrong number of axes");
  return result;
}

/// Reads what only some kinds have. Gives the least number of values.
std::size_t read_details(const Value& value, int step_count, Step& step) {
  switch (step.kind) {
    case Kind::Jump: step.next = value["next"].integer(step_count); return 1;
    case Kind::Raise: step.site = read_error_site(value["site"]); return 0;
    case Kind::Fetch: return 2;
    case Kind::Launch:
      step.kernel = value["kernel"].name();
      step.rank = value["rank"].integer(kMaxLaunchRank);
      return step.rank + 1;
    case Kind::Allocate: {
      step.dtype = value["dtype"].dtype();
      const int rank = static_cast<int>(value["axes"].size());
      step.axes = value["axes"].list([&](const Value& axis) { return axis.integer(rank - 1); });
      value.require(rank <= kMaxArrayRank && std::ssize(std::set(step.axes.begin(), step.axes.end())) == rank,
                    "must name each axis once");
      return rank;
    }
    case Kind::Return: {
      step.results = value["results"].list(read_result);
      std::size_t count = 0;
      for (const ProgramResult& result : step.results) count += result.count_values();
      return count;
    }
    default: return 1;
  }
}

Step read_step(const Value& value, const ProgramSpecialisation& program, int step_count) {
  Step step{value["do"].one_of<Kind>(kStepNames)};
  const FormulaReader reader{program.values};
  const bool sets = step.kind == Kind::Set || step.kind == Kind::Reinterpret;
  if (sets || step.kind == Kind::Allocate || step.kind == Kind::Fetch)
    step.target = argument_number(value["target"], program.values, false);
  step.values = value["values"].list([&](const Value& item) {
    if (step.kind == Kind::Reinterpret) return reader.read(item);
    return reader.typed(item, sets                      ? program.values[step.target].type.dtype
                              : step.kind == Kind::Jump ? DType::Bool
                                                        : DType::Int64);
  });
  value.require(step.values.size() >= read_details(value, step_count, step), "has too few values");
  return step;
}

ProgramSpecialisation read_specialisation(const Value& value) {
  ProgramSpecialisation program{value["arguments"].list(read_argument)};
  program.argument_count = static_cast<int>(program.values.size());
  program.guards = value["guards"].list(
      [&](const Value& item) { return FormulaReader{program.values}.typed(item, DType::Bool); });
  for (Argument& variable : value["variables"].list(read_argument)) {
    value["variables"].require(!variable.type.is_array(), "must have only numbers");
    program.values.push_back(std::move(variable));
  }
  require_distinct_names(value["variables"], program.values);
  program.words = value["words"].integer(kMostWords);
  const int step_count = static_cast<int>(value["steps"].size());
  program.steps =
      value["steps"].list([&](const Value& item) { return read_step(item, program, step_count); });
  return program;
}

}  // namespace

std::vector<PackagedProgram> read_programs(std::string_view json) {
  const Json document = parse_json(json);
  const Value root(document);
  if (const int version = root["version"].integer(std::numeric_limits<int>::max());
      version > kProgramsVersion) {
    throw ManifestError(fmt::format("{} has version {}, and this pyker reads up to version {}", kProgramsFile,
                                    version, kProgramsVersion));
  }
  return root["programs"].list([](const Value& item) {
    return PackagedProgram{item["name"].name(), item["specialisations"].list(read_specialisation)};
  });
}

}  // namespace pyker::abi
