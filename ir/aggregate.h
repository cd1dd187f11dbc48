// What a package's plain entry point remembers of Python's objects, to print them as structs. The IR itself
// has only numbers and arrays, so none of this has any meaning, and a pass may ignore it.
#pragma once

#include <functional>
#include <numeric>
#include <string>
#include <vector>

#include "ir/expr.h"

namespace pyker::ir {

/// How the numbers of an instance, a tuple or a complex number nest. A number has no fields.
struct Form {
  std::string name;
  /// The name of the class.
  std::string type;
  std::vector<Form> fields;

  bool is_number() const { return fields.empty(); }
  std::size_t count_numbers() const {
    std::size_t count = is_number() ? 1 : 0;
    for (const Form& field : fields) count += field.count_numbers();
    return count;
  }
  bool operator==(const Form&) const = default;
};

/// The variables of one function, or the scalar inputs, that hold one object's numbers.
struct Aggregate {
  Form form;
  std::vector<Expr> members;
};

/// The array arguments that are the fields of one array of records.
struct Records {
  struct Field {
    std::string name;
    int argument = 0;
    /// In bytes, from the start of a record.
    std::int64_t offset = 0;
    /// Of the axes that follow the records' own.
    std::vector<std::int64_t> lengths;

    std::int64_t count_elements() const {
      return std::accumulate(lengths.begin(), lengths.end(), std::int64_t{1}, std::multiplies());
    }
  };

  std::string name;
  int rank = 0;
  std::int64_t bytes = 0;
  /// In the order of their offsets.
  std::vector<Field> fields;
};

}  // namespace pyker::ir
