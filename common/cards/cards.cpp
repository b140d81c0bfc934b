// SPDX-License-Identifier: MIT
#include "common/cards/cards.hpp"

#include <algorithm>
#include <cstdlib>
#include <stdexcept>
#include <string>

namespace cards {

const Architecture* find_architecture(int capability) {
  const auto found = std::ranges::find(architectures(), capability, &Architecture::capability);
  return found != architectures().end() ? &*found : nullptr;
}

const Card& find(std::string_view id) {
  const auto found = std::ranges::find(all(), id, &Card::id);
  if (found == all().end()) throw std::runtime_error("common/cards/ has no " + std::string(id));
  return *found;
}

const Card* named() {
  const char* id = std::getenv("GEMM_GPU");
  return id != nullptr && *id != '\0' ? &find(id) : nullptr;
}

Card with_capability(int capability) {
  Card card = find("h100");
  for (const Architecture& known : architectures()) {
    if (known.capability <= capability) static_cast<Architecture&>(card) = known;
  }
  card.capability = capability;
  return card;
}

const Card& emulated() {
  static const char* const asked_for = std::getenv("GEMM_EMULATED_CARD");
  if (asked_for != nullptr) return find(asked_for);
  static const Card card = named() != nullptr && named()->capability == built_capability()
                               ? *named()
                               : with_capability(built_capability());
  return card;
}

}  // namespace cards
