#include "abi/json_writing.h"
#include "abi/packaged_program.h"

namespace pyker::abi {
namespace {

using namespace json_writing;
using Kind = Step::Kind;

Json result_json(const ProgramResult& result) {
  Json json = FormulaWriter::argument({"result", result.type});
  if (result.type.is_array()) json.update({{"whole_rank", result.whole_rank}, {"axes", result.axes}});
  return json;
}

Json step_json(const Step& step, const std::vector<Argument>& values) {
  Json json{{"do", kStepNames[static_cast<int>(step.kind)]}};
  switch (step.kind) {
    case Kind::Jump: json["next"] = step.next; break;
    case Kind::Raise: json["site"] = FormulaWriter::error_site(step.site); break;
    case Kind::Launch: json.update({{"kernel", step.kernel}, {"rank", step.rank}}); break;
    case Kind::Return: json["results"] = list_of(step.results, result_json); break;
    case Kind::Allocate: json.update({{"dtype", name_of(step.dtype)}, {"axes", step.axes}}); [[fallthrough]];
    default: json["target"] = values.at(step.target).name;
  }
  json["values"] = FormulaWriter(values).formulas(step.values);
  return json;
}

Json specialisation_json(const ProgramSpecialisation& program) {
  const std::vector<Argument> variables(program.values.begin() + program.argument_count,
                                        program.values.end());
  return {
      {"arguments", list_of(program.signature().arguments, FormulaWriter::argument)},
      {"variables", list_of(variables, FormulaWriter::argument)},
      {"guards", FormulaWriter(program.values).formulas(program.guards)},
      {"words", program.words},
      {"steps", list_of(program.steps, [&](const Step& step) { return step_json(step, program.values); })}};
}

}  // namespace

std::string write_programs(const std::vector<PackagedProgram>& programs) {
  const auto program_json = [](const PackagedProgram& program) {
    return Json{{"name", program.name},
                {"specialisations", list_of(program.specialisations, specialisation_json)}};
  };
  std::string text;
  print(Json{{"version", kProgramsVersion}, {"programs", list_of(programs, program_json)}}, Spread::Full, 0,
        text);
  return text + "\n";
}

}  // namespace pyker::abi
