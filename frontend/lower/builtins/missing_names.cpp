// Names that Python or NumPy has. One of these that a kernel lacks is no slip of the pen.
#include <map>

#include "frontend/diagnostic.h"
#include "frontend/lower/builtins/names.h"

namespace pyker::frontend {
namespace {

constexpr std::string_view kNumPy =
    " append apply_along_axis apply_over_axes argpartition argsort argwhere array2string array_equal "
    "array_equiv array_repr array_split array_str asanyarray asarray_chkfinite ascontiguousarray "
    "asfortranarray asmatrix astype atleast_1d atleast_2d atleast_3d average bartlett base_repr "
    "binary_repr bincount blackman block bmat bool bool_ broadcast broadcast_arrays broadcast_shapes "
    "broadcast_to busday_count busday_offset busdaycalendar bytes_ can_cast character choose column_stack "
    "common_type compress concat concatenate convolve copyto corrcoef correlate cov cumulative_prod "
    "cumulative_sum datetime64 datetime_as_string datetime_data delete diag diag_indices "
    "diag_indices_from diagflat diagonal digitize dsplit dstack ediff1d einsum einsum_path errstate "
    "expand_dims extract fill_diagonal fix flatiter flatnonzero flexible flip fliplr flipud "
    "format_float_positional format_float_scientific from_dlpack frombuffer fromfile fromfunction "
    "fromiter frompyfunc fromregex fromstring generic genfromtxt geomspace get_include get_printoptions "
    "getbufsize geterr geterrcall gradient hamming hanning histogram histogram2d histogram_bin_edges "
    "histogramdd hsplit hstack i0 indices info inner insert intersect1d is_busday "
    "iscomplex iscomplexobj isdtype isfortran isin isreal isrealobj isscalar iterable ix_ kaiser kron "
    "lexsort load loadtxt logspace mask_indices matrix matrix_transpose may_share_memory memmap "
    "meshgrid min_scalar_type mintypecode moveaxis nanargmax nanargmin nancumprod nancumsum nanmax "
    "nanmean nanmedian nanmin nanpercentile nanprod nanquantile nanstd nansum nanvar ndarray ndenumerate "
    "ndim ndindex nditer nested_iters nonzero object_ packbits pad partition percentile permute_dims "
    "piecewise place poly poly1d polyadd polyder polydiv polyfit polyint polymul polysub "
    "printoptions ptp put put_along_axis putmask quantile ravel_multi_index real_if_close recarray record "
    "repeat require reshape resize roll rollaxis roots rot90 row_stack save savetxt savez "
    "savez_compressed select set_printoptions setbufsize setdiff1d seterr seterrcall "
    "setxor1d shape shares_memory show_config show_runtime size sort_complex split squeeze stack str_ "
    "swapaxes take take_along_axis tensordot test tile trapezoid tri tril tril_indices tril_indices_from "
    "trim_zeros triu triu_indices triu_indices_from typename ufunc union1d unique unique_all "
    "unique_counts unique_inverse unique_values unpackbits unravel_index unstack unwrap vander vectorize "
    "void vsplit vstack ";

constexpr std::string_view kLinalg =
    " cholesky cond cross det diagonal eig eigh eigvals eigvalsh inv lstsq matmul matrix_norm matrix_power "
    "matrix_rank matrix_transpose multi_dot norm outer pinv qr slogdet solve svd svdvals tensordot "
    "tensorinv tensorsolve trace vecdot vector_norm ";

constexpr std::string_view kArray =
    " T argpartition argsort base byteswap choose compress ctypes data device diagonal dtype dump dumps "
    "flags flat getfield imag itemsize mT nbytes ndim nonzero partition put real repeat reshape resize "
    "setfield setflags shape size squeeze strides swapaxes take to_device tobytes tofile "
    "tolist ";

constexpr std::string_view kNumber =
    " as_integer_ratio bit_count bit_length conjugate denominator from_bytes fromhex hex imag is_integer "
    "numerator real to_bytes ";

constexpr std::string_view kBuiltins =
    " aiter anext ascii bin breakpoint bytearray bytes callable chr classmethod compile delattr dict dir "
    "eval exec filter format frozenset getattr globals hasattr hash help hex id input issubclass iter "
    "list locals map memoryview next object oct open ord property repr set setattr sorted staticmethod "
    "str super vars ";

}  // namespace

std::string note_on_missing(std::string_view module, const std::string& name,
                            const std::vector<std::string>& others) {
  static const std::map<std::string_view, std::string_view> kNames{{"numpy", kNumPy},
                                                                   {"numpy.linalg", kLinalg},
                                                                   {"ndarray", kArray},
                                                                   {"number", kNumber},
                                                                   {"builtins", kBuiltins}};
  const auto names = kNames.find(module);
  if (names == kNames.end() || names->second.find(" " + name + " ") == std::string_view::npos)
    return did_you_mean(name, others);
  return "kernels lack it: write it as a loop, or use it outside the kernel and pass the result in";
}

}  // namespace pyker::frontend
