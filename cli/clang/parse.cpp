#include "cli/clang/parse.h"

#include <clang/AST/Attr.h>
#include <clang/AST/RecordLayout.h>
#include <clang/Frontend/ASTUnit.h>
#include <clang/Tooling/Tooling.h>
#include <llvm/Config/llvm-config.h>
#include <llvm/Support/FileSystem.h>

#include <map>
#include <stdexcept>

namespace pyker::cli {
namespace {

using abi::DType;
using llvm::dyn_cast;
#if LLVM_VERSION_MAJOR >= 21
using KernelAttribute = clang::DeviceKernelAttr;
#else
using KernelAttribute = clang::OpenCLKernelAttr;
#endif

// Left alone, Clang would offer every vendor's extensions too. Without halves, some versions lack vload_half.
constexpr const char* kExtensions =
    "-cl-ext=-all,+cl_khr_fp16,+cl_khr_fp64,+cl_khr_byte_addressable_store,+cl_khr_3d_image_writes,"
    "+cl_khr_global_int32_base_atomics,+cl_khr_global_int32_extended_atomics,"
    "+cl_khr_local_int32_base_atomics,+cl_khr_local_int32_extended_atomics,"
    "+cl_khr_int64_base_atomics,+cl_khr_int64_extended_atomics";

class DeclarationReader {
 public:
  explicit DeclarationReader(const clang::ASTContext& context)
      : context_(context), sources_(context.getSourceManager()) {}

  Declarations read() && {
    read_members(*context_.getTranslationUnitDecl());
    return std::move(result_);
  }

 private:
  void read_members(const clang::DeclContext& scope) {
    for (const clang::Decl* member : scope.decls()) {
      if (member->isImplicit() || sources_.isInSystemHeader(sources_.getExpansionLoc(member->getLocation())))
        continue;
      if (const auto* function = dyn_cast<clang::FunctionDecl>(member)) {
        if (function->doesThisDeclarationHaveABody()) read_function(*function);
      } else if (const auto* record = dyn_cast<clang::RecordDecl>(member)) {
        if (!record->isCompleteDefinition()) continue;
        // In C, the tags and enumerators inside a struct belong to the file.
        read_members(*record);
        if (record->getIdentifier() != nullptr) record_index(*record);
      } else if (const auto* alias = dyn_cast<clang::TypedefNameDecl>(member)) {
        read_typedef(*alias);
      } else if (const auto* enumeration = dyn_cast<clang::EnumDecl>(member)) {
        read_enumerators(*enumeration);
      }
    }
  }

  void read_typedef(const clang::TypedefNameDecl& alias) {
    if (!alias.isFirstDecl() || !alias.getUnderlyingType()->isRecordType()) return;
    const CType type = type_of(alias.getUnderlyingType());
    if (type.kind == CType::Kind::Record)
      result_.records[type.record].typedefs.push_back(alias.getNameAsString());
  }

  void read_enumerators(const clang::EnumDecl& enumeration) {
    for (const clang::EnumConstantDecl* enumerator : enumeration.enumerators()) {
      llvm::SmallString<24> value;
      enumerator->getInitVal().toString(value);
      result_.enumerators.push_back({enumerator->getNameAsString(), place_of(*enumerator), value.c_str()});
    }
  }

  void read_function(const clang::FunctionDecl& declaration) {
    CFunction function{.name = declaration.getNameAsString(),
                       .place = place_of(declaration),
                       .is_kernel = declaration.hasAttr<KernelAttribute>(),
                       .is_overloaded = declaration.hasAttr<clang::OverloadableAttr>(),
                       .result_spelling = spell(declaration.getReturnType(), ""),
                       .result = type_of(declaration.getReturnType())};
    if (const clang::RawComment* comment = context_.getRawCommentForAnyRedecl(&declaration)) {
      function.comment = comment->getFormattedText(sources_, context_.getDiagnostics());
    }
    if (const auto* size = declaration.getAttr<clang::ReqdWorkGroupSizeAttr>()) {
      function.group_size = {value_of(size->getXDim()), value_of(size->getYDim()), value_of(size->getZDim())};
    }
    for (const clang::ParmVarDecl* parameter : declaration.parameters()) {
      function.parameters.push_back(parameter_of(*parameter));
    }
    result_.functions.push_back(std::move(function));
  }

  // An attribute's argument is a number before Clang 21, and an expression since.
  static unsigned value_of(unsigned number) { return number; }
  unsigned value_of(const clang::Expr* number) const {
    return number->EvaluateKnownConstInt(context_).getZExtValue();
  }

  CParameter parameter_of(const clang::ParmVarDecl& declaration) {
    clang::QualType type = declaration.getType();
    CParameter parameter{.name = declaration.getNameAsString(),
                         .declaration = spell(type, declaration.getName())};
    if (type->isPointerType()) {
      type = type->getPointeeType();
      const clang::QualType element = context_.getBaseElementType(type);
      parameter.is_const = element.isConstQualified();
      switch (element.getAddressSpace()) {
        case clang::LangAS::opencl_global: parameter.passed = CParameter::Passed::Global; break;
        case clang::LangAS::opencl_constant: parameter.passed = CParameter::Passed::Constant; break;
        case clang::LangAS::opencl_local: parameter.passed = CParameter::Passed::Local; break;
        default: parameter.passed = CParameter::Passed::Private;
      }
    }
    parameter.type = type_of(type);
    return parameter;
  }

  CType type_of(clang::QualType type) {
    CType result;
    while (const clang::ConstantArrayType* array = context_.getAsConstantArrayType(type)) {
      result.shape.push_back(array->getSize().getZExtValue());
      type = array->getElementType();
    }
    if (const auto* vector = type->getAs<clang::VectorType>()) {
      result.components = vector->getNumElements();
      type = vector->getElementType();
      // Clang's own vector attributes allow any length.
      if (!llvm::is_contained(std::initializer_list<unsigned>{2, 3, 4, 8, 16}, result.components)) return {};
    }
    if (type->isVoidType()) {
      result.kind = CType::Kind::Void;
    } else if (type->isIncompleteType()) {
      return {};
    } else if (const clang::RecordDecl* record = type->getAsRecordDecl()) {
      result.kind = CType::Kind::Record;
      result.record = record_index(*record->getDefinition());
    } else if (const std::optional<DType> dtype = dtype_of(type)) {
      result.kind = CType::Kind::Number;
      result.dtype = *dtype;
    }
    return result;
  }

  std::optional<DType> dtype_of(clang::QualType type) const {
    if (type->isBooleanType()) return DType::Bool;
    const bool is_float = type->isRealFloatingType();
    if (!is_float && !type->isIntegerType()) return std::nullopt;
    const bool is_signed = type->isSignedIntegerOrEnumerationType();
    switch (context_.getTypeSize(type)) {
      case 8: return is_signed ? DType::Int8 : DType::UInt8;
      case 16: return is_float ? DType::Float16 : is_signed ? DType::Int16 : DType::UInt16;
      case 32: return is_float ? DType::Float32 : is_signed ? DType::Int32 : DType::UInt32;
      case 64: return is_float ? DType::Float64 : is_signed ? DType::Int64 : DType::UInt64;
      default: return std::nullopt;
    }
  }

  std::size_t record_index(const clang::RecordDecl& definition) {
    if (const auto known = indices_.find(&definition); known != indices_.end()) return known->second;
    const clang::ASTRecordLayout& layout = context_.getASTRecordLayout(&definition);
    CRecord record{.tag = definition.getNameAsString(),
                   .place = place_of(definition),
                   .size = layout.getSize().getQuantity(),
                   .alignment = layout.getAlignment().getQuantity()};
    add_fields(definition, 0, record);
    result_.records.push_back(std::move(record));
    return indices_[&definition] = result_.records.size() - 1;
  }

  void add_fields(const clang::RecordDecl& definition, std::uint64_t start, CRecord& record) {
    if (definition.isUnion() && std::distance(definition.field_begin(), definition.field_end()) > 1) {
      record.fields_overlap = true;
    }
    for (const clang::FieldDecl* field : definition.fields()) {
      const std::uint64_t offset = start + context_.getFieldOffset(field) / 8;
      if (field->isAnonymousStructOrUnion()) {
        add_fields(*field->getType()->getAsRecordDecl(), offset, record);
      } else {
        record.fields.push_back({field->getNameAsString(), spell(field->getType(), field->getName()),
                                 type_of(field->getType()), offset});
      }
    }
  }

  /// Without the `__private` that Clang adds to every value.
  std::string spell(clang::QualType type, llvm::StringRef name) const {
    clang::PrintingPolicy policy = context_.getPrintingPolicy();
    policy.AnonymousTagLocations = false;
    std::string text;
    llvm::raw_string_ostream stream(text);
    type.getLocalUnqualifiedType().print(stream, policy, name);
    return stream.str();
  }

  std::string place_of(const clang::Decl& declaration) const {
    const clang::PresumedLoc place = sources_.getPresumedLoc(declaration.getLocation());
    return place.isValid() ? place.getFilename() + (":" + std::to_string(place.getLine())) : "";
  }

  const clang::ASTContext& context_;
  const clang::SourceManager& sources_;
  std::map<const clang::RecordDecl*, std::size_t> indices_;
  Declarations result_;
};

}  // namespace

std::optional<Declarations> parse_opencl_c(const std::string& path, const std::string& text,
                                           const std::vector<std::string>& options) {
  if (!llvm::sys::fs::exists(PYKER_CLANG_HEADERS "/opencl-c-base.h")) {
    throw std::runtime_error("Clang's headers are no longer in " PYKER_CLANG_HEADERS);
  }
  std::vector<std::string> arguments{"-xcl", "-cl-std=CL1.2", "--target=spir64", "-Xclang", kExtensions};
  // The host's headers mean nothing to a device, and it is the driver that defines the version.
  arguments.insert(arguments.end(), {"-nostdinc", "-isystem", PYKER_CLANG_HEADERS, "-D__OPENCL_VERSION__=120",
                                     "-fparse-all-comments", "-Wno-everything"});
  // Clang takes these for warnings, or did until lately, but drivers refuse them.
  arguments.insert(arguments.end(), {"-Werror=implicit-function-declaration", "-Werror=implicit-int"});
  arguments.insert(arguments.end(), options.begin(), options.end());
  const std::unique_ptr<clang::ASTUnit> unit =
      clang::tooling::buildASTFromCodeWithArgs(text, arguments, path.starts_with('-') ? "./" + path : path);
  if (!unit || unit->getDiagnostics().hasErrorOccurred()) return std::nullopt;
  return DeclarationReader(unit->getASTContext()).read();
}

}  // namespace pyker::cli
