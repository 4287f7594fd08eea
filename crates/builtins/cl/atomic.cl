// Atomic operations, in the forms of OpenCL C 1 and of C11.

#include "ordering.h"
#include "types.h"

// The intrinsic for the type's kind, as BY_KIND is for arithmetic.
#define ATOMIC_BY_KIND(T, operation) JOIN(__weft_atomic_, JOIN(KIND(T), operation))

// X(name, intrinsic, T, ...) for each operation that combines an integer in memory with an operand.
#define EACH_UPDATE(X, T, ...) \
    X(add, __weft_atomic_add, T, __VA_ARGS__) X(sub, __weft_atomic_sub, T, __VA_ARGS__) \
    X(and, __weft_atomic_and, T, __VA_ARGS__) X(or, __weft_atomic_or, T, __VA_ARGS__) \
    X(xor, __weft_atomic_xor, T, __VA_ARGS__) \
    X(min, ATOMIC_BY_KIND(T, min), T, __VA_ARGS__) X(max, ATOMIC_BY_KIND(T, max), T, __VA_ARGS__)

#define OLD_UPDATE(name, intrinsic, T, prefix) \
    T prefix##name(volatile T *p, T operand) { return intrinsic(p, operand, RELAXED, DEVICE); }

#define OLD_ATOMICS(T, prefix) \
    EACH_UPDATE(OLD_UPDATE, T, prefix) \
    OLD_UPDATE(xchg, __weft_atomic_exchange, T, prefix) \
    T prefix##inc(volatile T *p) { return prefix##add(p, (T)1); } \
    T prefix##dec(volatile T *p) { return prefix##sub(p, (T)1); } \
    T prefix##cmpxchg(volatile T *p, T expected, T desired) { \
        return __weft_atomic_compareexchange(p, expected, desired, RELAXED, DEVICE); \
    }

OLD_ATOMICS(int, atomic_)
OLD_ATOMICS(uint, atomic_)
// The specification has only `atom_` for 64 bits, but other implementations take both, and programs count on it.
OLD_ATOMICS(long, atomic_)
OLD_ATOMICS(ulong, atomic_)
OLD_ATOMICS(int, atom_)
OLD_ATOMICS(uint, atom_)
OLD_ATOMICS(long, atom_)
OLD_ATOMICS(ulong, atom_)

float atomic_xchg(volatile float *p, float value) {
    return as_float(atomic_xchg((volatile uint *)p, as_uint(value)));
}

#define SPREAD(...) __VA_ARGS__

// The forms of a C11 function that leave out the scope, or the order too. The lists stand in parentheses.
#define DEFAULT_FORMS(result, name, parameters, arguments) \
    SINCE(200) result name##_explicit(SPREAD parameters, memory_order order) { \
        return name##_explicit(SPREAD arguments, order, memory_scope_device); \
    } \
    SINCE(200) result name parameters { return name##_explicit(SPREAD arguments, memory_order_seq_cst); }

#define FETCH(name, intrinsic, T, sign) \
    SINCE(200) T atomic_fetch_##name##_explicit(volatile atomic_##T *object, T operand, memory_order order, \
                                                memory_scope scope) { \
        return IN_ORDER(order, ACQ_REL, scope, intrinsic, (volatile T *)object, sign operand); \
    } \
    DEFAULT_FORMS(T, atomic_fetch_##name, (volatile atomic_##T *object, T operand), (object, operand))

// Loads, stores and exchanges move bits, so floats go as integers.
#define WORD(T, object) (volatile UNSIGNED(T) *)object

#define ACCESSES(T) \
    SINCE(200) void atomic_init(volatile atomic_##T *object, T value) { *(T *)object = value; } \
    SINCE(200) T atomic_load_explicit(volatile atomic_##T *object, memory_order order, memory_scope scope) { \
        UNSIGNED(T) bits = IN_ORDER(order, ACQUIRE, scope, __weft_atomic_load, WORD(T, object)); \
        return AS(T, bits); \
    } \
    SINCE(200) void atomic_store_explicit(volatile atomic_##T *object, T value, memory_order order, \
                                          memory_scope scope) { \
        UNSIGNED(T) bits = AS(UNSIGNED(T), value); \
        IN_ORDER(order, RELEASE, scope, __weft_atomic_store, WORD(T, object), bits); \
    } \
    SINCE(200) T atomic_exchange_explicit(volatile atomic_##T *object, T value, memory_order order, \
                                          memory_scope scope) { \
        UNSIGNED(T) bits = AS(UNSIGNED(T), value); \
        bits = IN_ORDER(order, ACQ_REL, scope, __weft_atomic_exchange, WORD(T, object), bits); \
        return AS(T, bits); \
    } \
    DEFAULT_FORMS(T, atomic_load, (volatile atomic_##T *object), (object)) \
    DEFAULT_FORMS(void, atomic_store, (volatile atomic_##T *object, T value), (object, value)) \
    DEFAULT_FORMS(T, atomic_exchange, (volatile atomic_##T *object, T value), (object, value))

// The weak form may fail for no reason, but need not.
#define COMPARE_EXCHANGE(name, T) \
    SINCE(200) bool name##_explicit(volatile atomic_##T *object, T *expected, T desired, memory_order success, \
                                    memory_order failure, memory_scope scope) { \
        UNSIGNED(T) wanted = AS(UNSIGNED(T), *expected), bits = AS(UNSIGNED(T), desired); \
        memory_order order = success == memory_order_relaxed ? failure : success; \
        bits = IN_ORDER(order, ACQ_REL, scope, __weft_atomic_compareexchange, WORD(T, object), wanted, bits); \
        if (bits != wanted) *expected = AS(T, bits); \
        return bits == wanted; \
    } \
    SINCE(200) bool name##_explicit(volatile atomic_##T *object, T *expected, T desired, memory_order success, \
                                    memory_order failure) { \
        return name##_explicit(object, expected, desired, success, failure, memory_scope_device); \
    } \
    SINCE(200) bool name(volatile atomic_##T *object, T *expected, T desired) { \
        return name##_explicit(object, expected, desired, memory_order_seq_cst, memory_order_seq_cst); \
    }

#define ANY_ATOMIC(T) \
    ACCESSES(T) COMPARE_EXCHANGE(atomic_compare_exchange_strong, T) COMPARE_EXCHANGE(atomic_compare_exchange_weak, T)

#define INTEGER_ATOMIC(T) ANY_ATOMIC(T) EACH_UPDATE(FETCH, T, )

#define FLOAT_ATOMIC(T, ...) \
    ANY_ATOMIC(T) \
    FETCH(add, __weft_atomic_fadd, T, ) FETCH(sub, __weft_atomic_fadd, T, -) \
    FETCH(min, __weft_atomic_fmin, T, ) FETCH(max, __weft_atomic_fmax, T, )

INTEGER_ATOMIC(int)
INTEGER_ATOMIC(uint)
INTEGER_ATOMIC(long)
INTEGER_ATOMIC(ulong)
EACH_FLOAT(FLOAT_ATOMIC, )

SINCE(200) bool atomic_flag_test_and_set_explicit(volatile atomic_flag *flag, memory_order order, memory_scope scope) {
    return atomic_exchange_explicit((volatile atomic_int *)flag, 1, order, scope) != 0;
}

SINCE(200) void atomic_flag_clear_explicit(volatile atomic_flag *flag, memory_order order, memory_scope scope) {
    atomic_store_explicit((volatile atomic_int *)flag, 0, order, scope);
}

DEFAULT_FORMS(bool, atomic_flag_test_and_set, (volatile atomic_flag *flag), (flag))
DEFAULT_FORMS(void, atomic_flag_clear, (volatile atomic_flag *flag), (flag))
