// SPDX-License-Identifier: MIT
#include "launch.hpp"

#include <ATen/ops/empty.h>
#include <c10/core/DeviceGuard.h>
#include <dlfcn.h>

#include <exception>
#include <set>
#include <vector>

#include "checks.hpp"

namespace binding {
namespace {

const Backend* opened = nullptr;

// Looked up by name, so that the binding also compiles and loads with a torch that has no CUDA.
void* current_stream(int device) {
  using Getter = int32_t(int32_t device, void** stream);
  static auto* const get = [] {
    void* library = dlopen("libtorch_cuda.so", RTLD_LAZY | RTLD_NOLOAD);
    void* function = library ? dlsym(library, "aoti_torch_get_current_cuda_stream") : nullptr;
    TORCH_CHECK(function != nullptr, "this PyTorch was not built for CUDA");
    return reinterpret_cast<Getter*>(function);
  }();
  void* stream = nullptr;
  TORCH_CHECK(get(device, &stream) == 0, "torch has no current stream on device ", device);
  return stream;
}

// Scratch memory from torch's allocator, which hands a block out again only to later work on the
// same stream. So the blocks can go back as soon as the call has been queued.
class TorchAllocator final : public gemm_steps::Allocator {
 public:
  explicit TorchAllocator(at::Device device) : device_(device) {}

  void* allocate(size_t bytes) override {
    constexpr size_t kAlignment = 128;
    size_t room = bytes + (device_.is_cpu() ? kAlignment : 0);  // a GPU's blocks are aligned
    try {
      const auto options = at::TensorOptions(device_).dtype(at::kByte);
      void* data =
          blocks_.emplace_back(at::empty({static_cast<int64_t>(room)}, options)).data_ptr();
      return std::align(kAlignment, bytes, data, room);
    } catch (const c10::Error&) {  // no exception may pass through a launcher
      failure_ = std::current_exception();
      return nullptr;
    }
  }

  // Gives the caller torch's own report of a lack of memory, if there was one.
  void raise_any_failure() const {
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  at::Device device_;
  c10::SmallVector<Tensor, 4> blocks_;
  std::exception_ptr failure_;
};

std::vector<Range> ranges_of(std::initializer_list<Touched> tensors) {
  std::vector<Range> ranges;
  for (const auto& [name, tensor, written] : tensors) {
    if (!tensor.defined()) continue;
    int64_t elements = 1;
    for (int64_t dim = 0; dim < tensor.dim(); ++dim) {
      elements += (tensor.size(dim) - 1) * tensor.stride(dim);
    }
    ranges.push_back({name, tensor.const_data_ptr(), elements, tensor.element_size(), written});
  }
  return ranges;
}

std::string who(const Entry& entry) {
  return entry.step.empty() ? "the library" : c10::str("step ", entry.step);
}

}  // namespace

void open_backend(const std::string& path) {
  void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  void* function = library ? dlsym(library, "gemm_steps_backend") : nullptr;
  TORCH_CHECK(function != nullptr, dlerror());
  opened = reinterpret_cast<decltype(&gemm_steps_backend)>(function)();
}

const Backend& backend() { return *opened; }

at::ScalarType type_of(const Entry& entry) {
  constexpr at::ScalarType kTypes[] = {at::kFloat, at::kHalf, at::kBFloat16, at::kFloat8_e4m3fn};
  return kTypes[static_cast<int>(entry.type)];
}

bool takes(const Entry& entry, std::string_view field) {
  return entry.fields.find(field) != std::string_view::npos;
}

const Entry& find_entry(std::string_view operation, StepName step, const char* name,
                        const Tensor& first) {
  const auto is_asked_for = [&](const Entry& entry) {
    return entry.operation == operation && (entry.step.empty() ? !step : entry.step == step);
  };
  for (const Entry& entry : backend().entries) {
    if (type_of(entry) == first.scalar_type() && is_asked_for(entry)) return entry;
  }
  std::set<std::string_view> steps;
  for (const Entry& entry : backend().entries) {
    TORCH_CHECK_TYPE(!is_asked_for(entry), name, " is ", name_of(first.scalar_type()), ", which ",
                     who(entry), " does not take");
    if (entry.operation == operation && !entry.step.empty()) steps.insert(entry.step);
  }
  TORCH_CHECK_VALUE(false, "step must be one of ", c10::Join(", ", steps), ", not '",
                    step.value_or(""), "'");
}

void check_reachable(const Tensor& tensor) {
  TORCH_CHECK_VALUE(backend().emulated ? tensor.is_cpu() : tensor.is_cuda(), "the tensors are on ",
                    tensor.device(), ", but must be on ", backend().emulated ? "cpu" : "cuda");
}

Tensor as_int32(const Tensor& counts, int64_t most) {
  if (counts.scalar_type() == at::kInt) return counts.contiguous();
  return counts.clamp(0, most).to(at::kInt).contiguous();
}

void launch(const Entry& entry, const void* args, std::initializer_list<Touched> tensors) {
  const Tensor& first = tensors.begin()->tensor;
  const at::Device device = first.device();
  const c10::DeviceGuard guard(device);
  TorchAllocator allocator(device);
  const bool emulated = backend().emulated;
  const std::vector<Range> ranges = emulated ? ranges_of(tensors) : std::vector<Range>{};
  void* stream = emulated ? nullptr : current_stream(device.index());

  const Outcome outcome =
      backend().launch({&entry, args, &allocator, device.index(), stream, ranges});
  if (outcome.error == nullptr) return;
  allocator.raise_any_failure();
  TORCH_CHECK(outcome.no_kernel, who(entry), " failed: ", outcome.error);
  const int capability = backend().capability(device.index());
  TORCH_CHECK(false, who(entry), " does not run ", entry.operation, " in ",
              name_of(first.scalar_type()), " on ", device, ", of compute capability ",
              capability / 10, ".", capability % 10);
}

}  // namespace binding
