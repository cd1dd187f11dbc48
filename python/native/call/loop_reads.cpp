#include "python/native/call/loop_reads.h"

namespace pyker::python {
namespace {

const char* word_for(Route::Kind kind) {
  switch (kind) {
    case Route::Kind::Parameter: return "parameter";
    case Route::Kind::Cell: return "cell";
    case Route::Kind::Global: return "global";
    case Route::Kind::Attribute: return "attribute";
    case Route::Kind::Member: return "member";
    default: return "other";
  }
}

}  // namespace

nb::list routes_taken(const Trace& trace, nb::handle function, const nb::tuple& parameters) {
  nb::list routes;
  std::vector<nb::object> reached;
  for (const Step& step : trace) {
    const Route& route = step.route;
    const bool is_parameter = route.kind == Route::Kind::Parameter;
    nb::object found = route.kind == Route::Kind::Function ? nb::borrow(function)
                       : is_parameter                      ? nb::object(parameters[route.index])
                                                           : follow(route, reached[route.from]);
    // A kernel stands for its function. A number leads nowhere, and one on a device would be fetched.
    if (step.kind != Value::Kind::Number) found = classify(std::move(found)).object;
    routes.append(nb::make_tuple(word_for(route.kind), route.from,
                                 is_parameter ? nb::int_(route.index) : or_none(route.name), or_none(found)));
    reached.push_back(std::move(found));
  }
  return routes;
}

}  // namespace pyker::python
