#include "frontend/lower/builtins/prelude.h"

#include <algorithm>
#include <map>
#include <mutex>
#include <utility>

#include "frontend/syntax/parse.h"

namespace pyker::frontend {
namespace {

using Key = std::pair<PreludeRow, std::string>;

PreludeRow row_of(std::string_view decorator) {
  if (decorator.starts_with("@provides(")) return PreludeRow::Provides;
  if (decorator.starts_with("@in_programs(")) return PreludeRow::InPrograms;
  return decorator.starts_with("@ufunc(") ? PreludeRow::Ufunc : PreludeRow::OnComplex;
}

/// The text of each key, from its first decorator to the end of the file.
const std::map<Key, std::string_view>& index() {
  static const auto& definitions = *[] {
    auto* found = new std::map<Key, std::string_view>;
    for (std::string_view text : prelude_texts()) {
      std::vector<Key> keys;
      std::string_view definition;
      for (std::size_t length = 0; !text.empty(); text.remove_prefix(std::min(length + 1, text.size()))) {
        length = std::ranges::find(text, '\n') - text.begin();
        const std::string_view line = text.substr(0, length);
        if (keys.empty()) definition = text;
        for (std::size_t open = line.find('"'); line.starts_with('@') && open != std::string_view::npos;) {
          const std::size_t close = line.find('"', open + 1);
          keys.emplace_back(row_of(line), line.substr(open + 1, close - open - 1));
          open = line.find('"', close + 1);
        }
        if (!line.starts_with("def ")) continue;
        keys.emplace_back(PreludeRow::None, line.substr(4, line.find('(') - 4));
        for (Key& key : std::exchange(keys, {})) found->emplace(std::move(key), definition);
      }
    }
    return found;
  }();
  return definitions;
}

}  // namespace

const syntax::Stmt* find_in_prelude(PreludeRow row, const std::string& name) {
  const auto found = index().find({row, name});
  if (found == index().end()) return nullptr;
  static std::mutex mutex;
  static auto& parsed = *new std::map<const char*, std::shared_ptr<const syntax::Module>>;
  const std::lock_guard lock(mutex);
  auto& module = parsed[found->second.data()];
  if (!module) module = syntax::parse_function("<prelude>", found->second, 1);
  return &module->body.front();
}

std::vector<std::string> prelude_names() {
  std::vector<std::string> names;
  for (const auto& [key, text] : index()) {
    if (key.first != PreludeRow::None && key.first != PreludeRow::InPrograms) names.push_back(key.second);
  }
  return names;
}

}  // namespace pyker::frontend
