// What a file of OpenCL C declares, as plain data.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "abi/dtype.h"

namespace pyker::cli {

struct CType {
  enum class Kind : std::uint8_t { Void, Number, Record, Other };
  Kind kind = Kind::Other;
  /// Of a Number. An enum is its integer type.
  abi::DType dtype = abi::DType::Bool;
  /// 0 unless the Number is a vector.
  unsigned components = 0;
  /// Of a Record: an index into Declarations::records.
  std::size_t record = 0;
  /// Not empty for an array of the above.
  std::vector<std::uint64_t> shape;
};

struct CField {
  std::string name;
  std::string declaration;
  CType type;
  std::uint64_t offset = 0;
};

struct CRecord {
  std::string tag;                    // It may be empty.
  std::vector<std::string> typedefs;  // The names of the type itself.
  std::string place;                  // "file:line"
  std::int64_t size = 0;
  std::int64_t alignment = 0;
  /// The record is a union, or has an anonymous one.
  bool fields_overlap = false;
  /// Those of anonymous members too.
  std::vector<CField> fields;
};

struct CParameter {
  enum class Passed : std::uint8_t { ByValue, Global, Constant, Local, Private };
  std::string name;  // It may be empty.
  std::string declaration;
  Passed passed = Passed::ByValue;
  /// Unless it is passed by value, these two are of what it points to.
  CType type;
  bool is_const = false;
};

struct CFunction {
  std::string name;
  std::string place;
  std::string comment;
  bool is_kernel = false;
  bool is_overloaded = false;
  std::string result_spelling;
  CType result;
  std::vector<CParameter> parameters;
  /// From `reqd_work_group_size`: three lengths, or none.
  std::vector<unsigned> group_size;
};

struct CEnumerator {
  std::string name;
  std::string place;
  std::string value;  // In decimal.
};

struct Declarations {
  /// A record comes after those that it holds.
  std::vector<CRecord> records;
  std::vector<CEnumerator> enumerators;
  /// Only those with a body.
  std::vector<CFunction> functions;
};

}  // namespace pyker::cli
