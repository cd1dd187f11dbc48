#include "jit/region.h"

#include <fmt/core.h>

#include <algorithm>

#include "ir/reductions.h"
#include "runtime/errors.h"
#include "runtime/launch/placed_arguments.h"

namespace pyker::jit {
namespace {

using runtime::Array;
using runtime::LaunchArgument;

constexpr std::size_t kPlansKept = 16;

/// Enough to keep any device busy, and few enough for one group to combine at once.
std::int64_t parts_for(const runtime::Extents& counts) {
  std::int64_t total = 1;
  for (int axis = 0; axis < counts.rank; ++axis) total *= counts.values[axis];
  return std::clamp<std::int64_t>(total / 256, std::min<std::int64_t>(total, 256), 4096);
}

/// A loop's partial results. The native device has them in plain memory, which costs least.
class Parts {
 public:
  Parts(std::int64_t rows, std::int64_t columns, bool is_for_native) {
    const abi::Layout table = abi::Layout::contiguous(abi::DType::Int64, {rows, columns});
    if (is_for_native) {
      in_memory_ = runtime::HostArray::allocate(table);
    } else {
      // One more column's worth is for the totals, so that nothing is allocated after the loop. From the
      // host, an unset array moves for free.
      on_device_ = {Array::allocate(runtime::host_device(), abi::DType::Int64, {rows, columns + 1}).storage,
                    table};
    }
  }

  LaunchArgument argument() const {
    return on_device_.storage ? LaunchArgument{.array = &on_device_}
                              : LaunchArgument{.host_array = &in_memory_};
  }

  Region::Totals combine(TunedKernel& combiner, const runtime::Device& device,
                         std::string_view subject) const {
    const abi::Layout& table = on_device_.storage ? on_device_.layout : in_memory_.layout;
    Region::Totals words(table.shape[0]);
    const auto* parts = reinterpret_cast<const std::int64_t*>(in_memory_.data);
    if (parts != nullptr && parts[0] == 1) {
      for (std::size_t row = 0; row < words.size(); ++row) words[row] = parts[row * table.shape[1]];
      return words;
    }
    const abi::Layout column = abi::Layout::contiguous(abi::DType::Int64, {table.shape[0], 1});
    const runtime::HostArray result{.data = reinterpret_cast<std::byte*>(words.data()), .layout = column};
    const auto launch = [&](LaunchArgument totals) {
      try {
        combiner.launch(
            {std::array{argument(), totals}, {{1, {table.shape[1]}}}, std::array{&device}, subject});
      } catch (const runtime::DeviceUnable& error) {
        throw runtime::DeviceError(fmt::format("{}, after {} had run", error.what(), subject));
      }
    };
    if (parts != nullptr) {
      const runtime::HostArray totals = runtime::HostArray::allocate(column);
      launch({.host_array = &totals});
      runtime::copy_elements(totals, result);
    } else {
      Array totals{on_device_.storage, column};
      totals.layout.offset = table.extent().end;
      launch({.array = &totals});
      totals.copy_to(result);
    }
    return words;
  }

 private:
  Array on_device_;
  runtime::HostArray in_memory_;
};

/// The arguments of a form's kernel.
class FormArguments {
 public:
  FormArguments(const Region::Plan& plan, std::span<const LaunchArgument> given,
                const runtime::DeviceList& devices, bool will_run)
      : all(given.begin(), given.begin() + static_cast<std::ptrdiff_t>(plan.form->given)) {
    if (plan.form->rows > 0) {
      parts.emplace(plan.form->rows, parts_for(plan.sizes.global), devices.front()->is_native());
      all.push_back(parts->argument());
    }
    for (const int instrumented : plan.form->instrumented_arguments) {
      const LaunchArgument& array = given[instrumented];
      const abi::Shape& shape =
          (array.array != nullptr ? array.array->layout : array.host_array->layout).shape;
      all.push_back(
          {.array = &owners.emplace_back(Array::allocate(runtime::host_device(), abi::DType::Int32, shape))});
      if (will_run) owners.back().clear_storage();
    }
  }

  SmallVector<LaunchArgument, 16> all;
  std::optional<Parts> parts;
  std::list<Array> owners;
};

std::optional<frontend::Nest> take_serial(std::vector<frontend::Nest>& nests) {
  if (!nests.back().is_serial) return std::nullopt;
  frontend::Nest serial = std::move(nests.back());
  nests.pop_back();
  return serial;
}

}  // namespace

Region::Form::Form(const frontend::Nest& nest, compiler::Strategy chosen, const frontend::Options& options)
    : strategy(std::move(chosen)), given(nest.module.arguments.size()), results(nest.results) {
  using compiler::Order;
  const ir::Module& module = nest.module;
  for (const int buffer : strategy.instrumented)
    instrumented_arguments.push_back(module.buffers[buffer].argument);
  const auto keeping = [&](Order kept) {
    return std::make_shared<TunedKernel>(compiler::kernel_for(nest, strategy, kept), options);
  };
  kernel = keeping(strategy.order);
  if (const ir::OrderedWrites& writes = strategy.inspected; !writes.empty()) {
    inspector = std::make_shared<Inspector>(compiler::with_atomic_updates(nest, strategy), writes, options);
    if (!writes.stores.empty() && strategy.order_for_repeats == Order::LastStore)
      keeping_last_stores = keeping(Order::LastStore);
    if (!keeping_last_stores || !writes.products.empty()) in_order = keeping(Order::All);
  }
  if (module.reductions.empty()) return;
  rows = ir::rows_of_partials(module);
  combiner =
      std::make_shared<TunedKernel>(ir::combining_kernel(module.reductions), frontend::Options{}, false);
}

Region::Region(std::vector<frontend::Nest> nests, const frontend::Options& options)
    : serial_nest_(take_serial(nests)),
      nests_(std::move(nests)),
      options_(options),
      analysis_(nests_, options) {}

int Region::log_argument() const {
  int place = serial_nest_ ? serial_nest_->module.log.argument : -1;
  for (const frontend::Nest& nest : nests_) place = std::max(place, nest.module.log.argument);
  return place;
}

std::shared_ptr<Region::Form> Region::form_for(const compiler::Strategy& strategy) {
  for (const auto& form : forms_) {
    if (form->strategy == strategy) return form;
  }
  return forms_.emplace_back(std::make_shared<Form>(nests_[strategy.nest], strategy, options_));
}

Region::Plan Region::plan(std::span<const LaunchArgument> arguments, const runtime::Extents& counts) {
  runtime::PlacedArguments placed(arguments);
  placed.facts.rank = counts.rank;
  // Its length has no bearing on the result, so long as a message may fit.
  static const abi::Layout kLog = abi::Layout::contiguous(abi::DType::Int64, {std::int64_t{1} << 30});
  if (const int log = log_argument(); log >= 0) placed.facts.arguments[log] = {{}, &kLog, &kLog};
  std::copy_n(counts.values.begin(), counts.rank, placed.facts.global_size.begin());
  const std::lock_guard lock(mutex_);
  const auto known = std::ranges::find_if(
      plans_, [&](const Plan& plan) { return analysis_.still_holds(*plan.dependences, placed.facts); });
  if (known != plans_.end()) {
    plans_.splice(plans_.begin(), plans_, known);
    return plans_.front();
  }
  const auto result = std::make_shared<const compiler::DependenceResult>(analysis_.analyse(placed.facts));
  Plan plan{result, form_for(*result)};
  plan.sizes.global.rank = result->rank;
  std::ranges::copy(result->counts, plan.sizes.global.values.begin());
  if (plans_.size() == kPlansKept) plans_.pop_back();
  return plans_.emplace_front(std::move(plan));
}

std::optional<Region::Plan> Region::serial_plan(const Plan& parallel, const runtime::Extents& counts) {
  if (!serial_nest_) return std::nullopt;
  const auto result = std::make_shared<compiler::DependenceResult>();
  result->work = parallel.dependences->work;
  result->decisions = {"It runs in order, since a product may need that and the loop cannot run twice."};
  result->overlaps = parallel.dependences->overlaps;
  const std::lock_guard lock(mutex_);
  if (!serial_form_) serial_form_ = std::make_shared<Form>(*serial_nest_, *result, options_);
  return Plan{result, serial_form_, {counts}};
}

Region::Outcome Region::run(const Plan& plan, std::span<const LaunchArgument> arguments,
                            const runtime::DeviceList& devices, std::string_view subject) {
  const Form& form = *plan.form;
  Inspector::Finding found;
  if (form.inspector) {
    found = form.inspector->inspect({arguments.first(form.given), plan.sizes, devices, subject});
    if (!found.device->runs_compiled_code) return {found.device};
  }
  FormArguments taken(plan, arguments, devices, true);
  TunedKernel* kernel = form.kernel.get();
  if (found.product_may_leave_range || (found.has_repeated_stores && !form.keeping_last_stores)) {
    kernel = form.in_order.get();
  } else if (found.has_repeated_stores) {
    kernel = form.keeping_last_stores.get();
    taken.all.push_back({.array = &found.marks});
  }
  Outcome outcome{&kernel->launch({taken.all, plan.sizes, devices, subject})};
  if (!outcome.device->runs_compiled_code) return outcome;
  if (taken.parts) {
    outcome.totals = taken.parts->combine(*form.combiner, *outcome.device, subject);
  } else if (!taken.owners.empty()) {
    runtime::raise_pending(taken.owners.front().storage->errors(), nullptr);
  }
  return outcome;
}

runtime::Preview Region::preview(const Plan& plan, std::span<const LaunchArgument> arguments,
                                 const runtime::DeviceList& devices) {
  return plan.form->kernel->preview(
      {FormArguments(plan, arguments, devices, false).all, plan.sizes, devices});
}

}  // namespace pyker::jit
