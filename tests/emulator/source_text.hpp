// SPDX-License-Identifier: MIT
#pragma once

#include <fstream>
#include <string>

#include "emulator/emulator.hpp"

// The line of source that a report names.
inline std::string text_at(const emulator::SourceLine& where) {
  std::ifstream file(where.file);
  std::string text;
  for (int line = 0; line < where.line; ++line) std::getline(file, text);
  return text;
}
