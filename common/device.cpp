// SPDX-License-Identifier: MIT
#include "common/device.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace harness {
namespace {

// FLOP per clock per SM. The tensor rates are dense, and those of the professional cards. They are
// 0 where no rate with FP32 sums is known here.
struct Rates {
  int capability;
  int fma;
  int tensor;
  int tf32;
};

constexpr std::array kRates{
    Rates{75, 128, 1024, 0},     Rates{80, 128, 2048, 1024},  Rates{86, 256, 1024, 512},
    Rates{87, 256, 0, 0},        Rates{89, 256, 1024, 512},   Rates{90, 256, 4096, 2048},
    Rates{100, 256, 8192, 4096}, Rates{103, 256, 8192, 4096}, Rates{110, 256, 0, 0},
    Rates{120, 256, 1024, 512},  Rates{121, 256, 0, 0},
};

// A hyphen parts words too: a variant is "H20-3e", and a share of a card "L20-8Q".
bool is_a(const Device& device, const std::string& model) {
  std::string words = " " + device.name + " ";
  std::ranges::replace(words, '-', ' ');
  return words.find(model) != std::string::npos;
}

// Some cards have the chip of a professional one, with slower tensor cores.
int tensor_slowdown(const Device& device) {
  if (is_a(device, " H20 ")) return 4;
  constexpr std::array kHalved{"GeForce", " A10G ", " L20 ", " L40 "};
  return std::ranges::any_of(kHalved, [&](const char* model) { return is_a(device, model); }) ? 2
                                                                                              : 1;
}

// These are Turing chips without tensor cores.
bool lacks_tensor_cores(const Device& device) {
  for (const char* model :
       {"GTX 16", " MX", " T400 ", " T500 ", " T550 ", " T600 ", " T1000 ", " T1200 ", " T2000 "}) {
    if (is_a(device, model)) return true;
  }
  return false;
}

}  // namespace

int flop_per_clock(const Device& device, Unit unit) {
  for (const Rates& rates : kRates) {
    if (rates.capability != device.capability) continue;
    if (unit == Unit::kFma) return rates.fma;
    if (lacks_tensor_cores(device)) return 0;
    if (unit == Unit::kFp8 && device.capability < 89) return 0;
    const int tensor = unit == Unit::kFp8 ? 2 * rates.tensor : rates.tensor;
    return (unit == Unit::kTf32 ? rates.tf32 : tensor) / tensor_slowdown(device);
  }
  return 0;
}

int l1_bytes_per_clock(const Device& device) { return device.capability == 75 ? 64 : 128; }

double peak_flops(const Device& device, Peak peak) {
  return device.sms * device.clock_mhz * 1e6 * flop_per_clock(device, peak.unit) / peak.products;
}

std::string to_string(Peak peak) {
  if (peak.unit == Unit::kFma) return "FP32";
  std::string unit = peak.unit == Unit::kTensor ? "16-bit tensor" : "TF32 tensor";
  if (peak.unit == Unit::kFp8) unit = "8-bit tensor";
  return peak.products == 1 ? unit : fmt::format("{} / {} products", unit, peak.products);
}

std::string describe_peak(const Device& device, Peak peak) {
  const int rate = flop_per_clock(device, peak.unit);
  if (rate == 0) {
    return to_string(peak) + (lacks_tensor_cores(device)
                                  ? ": none, for this GPU has no tensor cores"
                                  : ": not known; PEAK=TFLOPS sets it");
  }
  return fmt::format("{}: {} SMs x {:.0f} MHz x {} FLOP{} = {:.1f} TFLOPS", to_string(peak),
                     device.sms, device.clock_mhz, rate,
                     peak.products == 1 ? "" : fmt::format(" / {}", peak.products),
                     peak_flops(device, peak) / 1e12);
}

}  // namespace harness
