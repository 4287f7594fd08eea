// What every file of the built-in library can use. Each .cl file is a translation unit that starts with this one.
//
// Every function that is not static is a built-in, which any file and any program can call without a declaration.
// All functions may be overloaded. A pointer without an address space takes global, local and private memory in every
// version of the language. `a * b + c` is never contracted.
//
// An operation of the IR is written `__weft_` and its lowercase name, and has the type of its first argument:
//
//   __weft_sqrt(x), __weft_umulhi(a, b), __weft_fma(a, b, c), __weft_muladd(a, b, c), ...
//   __weft_globalid(0), __weft_workdim(), ...           a query; the dimension is a constant
//   __weft_has_fusedmuladd(), __weft_inspace_local(p), __weft_prefetch(p)
//   __weft_atomic_add(p, operand, order, scope), ...    order and scope are constants, numbered as in the IR
//   __weft_fence(order, scope), __weft_barrier(scope)
//   __weft_subgroupshuffle(value, id), __weft_subgroupballot(condition)
//   __weft_devicequeue(request, words), __weft_clock()
//   __weft_bits(handle), __weft_opaque(type, bits)      between an image, an event or the like and its ulong

// Written for scalars, and also there for every vector width, where it is called once for each element. A pointer
// parameter then points to that element.
#define ELEMENTWISE __attribute__((elementwise))

// ELEMENTWISE, but the vector forms give -1 for true, in the signed type of the first parameter's size.
#define RELATIONAL __attribute__((relational))

// A parameter that may stay a scalar in the vector forms.
#define OR_SCALAR __attribute__((or_scalar))

// The first version of OpenCL C that has the built-in, such as 200.
#define SINCE(version) __attribute__((since(version)))

#define NOINLINE __attribute__((noinline))
