// SPDX-License-Identifier: MIT
#include "common/problem/options.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <sstream>

#include "common/console/errors.hpp"
#include "common/console/parse.hpp"
#include "common/console/table.hpp"

namespace harness {
namespace {

int parse_count(const std::string& text, const std::string& name) {
  constexpr int kMost = 1 << 24;
  const std::string digits = normalized(text);
  const char* const end = digits.data() + digits.size();
  int count = 0;
  if (std::from_chars(digits.data(), end, count).ptr == end && count >= 1 && count <= kMost) {
    return count;
  }
  throw UsageError(
      fmt::format("bad {} {}: give a whole number from 1 to {}", name, in_quotes(text), kMost));
}

Field field_of(const std::string& name, const std::vector<std::string>& values) {
  if (values.at(0) == "number") return {name, Field::Kind::kNumber};
  if (values.at(0) == "count") return {name, Field::Kind::kCount};
  return {.name = name, .kind = Field::Kind::kName, .names = values};
}

}  // namespace

Value Field::parse(const std::string& text) const {
  if (kind == Kind::kNumber) return parse_number(text, name);
  if (kind == Kind::kCount) return parse_count(text, name);
  std::string word = normalized(text);
  std::erase(word, ' ');  // as in "bias + gelu"
  if (std::ranges::count(names, word) != 0) return word;
  throw UsageError(
      fmt::format("unknown {} {}: choose {}", name, in_quotes(text), listed(names, "or")));
}

Options::Options(std::string_view operation, std::string_view text, const Options* base_options) {
  if (base_options != nullptr) {
    *this = *base_options;
    base = base_options->name;
  }
  name = operation;
  std::istringstream lines{std::string(text)};
  for (std::string line; std::getline(lines, line);) {
    if (normalized(line).empty() || line.starts_with('#')) continue;
    std::string key, second, meaning;
    std::istringstream columns(line);
    std::getline(std::getline(columns, key, '|'), second, '|');
    std::getline(columns >> std::ws, meaning);
    key = normalized(key);
    const std::vector<std::string> values = split_list(second);
    const std::string option = key.substr(0, key.find('='));
    if (key == "shape") {
      gpu_shape = parse_shape(values.at(0));
      emulator_shape = parse_shape(values.at(1));
    } else if (key == "suites") {
      suite_names.insert(suite_names.end(), values.begin(), values.end());
    } else if (key == "optional") {
      for (Field& field : fields) field.optional |= std::ranges::count(values, field.name) != 0;
    } else if (values.at(0) == "text") {
      text_flags.push_back({option, meaning});
    } else {
      Field& field = fields.emplace_back(field_of(option, values));
      field.usual = field.parse(key.substr(option.size() + 1));
      field.meaning = meaning;
      field.optional = base_options != nullptr;
    }
  }
}

}  // namespace harness
