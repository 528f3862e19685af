// libc's float trigonometry, and the vendor's under the same signatures.

#pragma once

#include "benchmarks/gpu/src/math/platform.h"
#include "src/math/cosf.h"
#include "src/math/sincosf.h"
#include "src/math/sinf.h"
#include "src/math/tanf.h"

#ifdef AMDGPU_MATH_FOUND
using StackFloat = __attribute__((address_space(5))) float;
#endif

extern "C" {
#ifdef NVPTX_MATH_FOUND
float __nv_cosf(float);
float __nv_tanf(float);
void __nv_sincosf(float, float *, float *);
#else
float __ocml_cos_f32(float);
float __ocml_tan_f32(float);
float __ocml_sincos_f32(float, StackFloat *);
#endif
}

namespace vendor {
#ifdef NVPTX_MATH_FOUND
inline float sinf(float x) { return __nv_sinf(x); }
inline float cosf(float x) { return __nv_cosf(x); }
inline float tanf(float x) { return __nv_tanf(x); }
inline void sincosf(float x, float *sine, float *cosine) {
  __nv_sincosf(x, sine, cosine);
}
#else
inline float sinf(float x) { return __ocml_sin_f32(x); }
inline float cosf(float x) { return __ocml_cos_f32(x); }
inline float tanf(float x) { return __ocml_tan_f32(x); }
inline void sincosf(float x, float *sine, float *cosine) {
  float on_stack;
  *sine = __ocml_sincos_f32(x, (StackFloat *)&on_stack);
  *cosine = on_stack;
}
#endif
} // namespace vendor
