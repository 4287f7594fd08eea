// From the language's memory orders and scopes, which are values, to the IR's, which are part of an instruction.
//
// The choice folds away once a call is inlined. A stronger order or wider scope is always right, so only those that
// make a difference on some target are told apart.

#ifndef ORDERING_H
#define ORDERING_H

// As ir::Ordering and ir::Scope number them.
enum { RELAXED, ACQUIRE, RELEASE, ACQ_REL, SEQ_CST };
enum { WORK_ITEM, SUB_GROUP, WORK_GROUP, DEVICE, SYSTEM };

// Calls the intrinsic with the arguments and then the scope.
#define AT_SCOPE(scope, intrinsic, ...) \
    ((scope) == memory_scope_all_svm_devices ? intrinsic(__VA_ARGS__, SYSTEM) \
     : (scope) == memory_scope_device        ? intrinsic(__VA_ARGS__, DEVICE) \
                                             : intrinsic(__VA_ARGS__, WORK_GROUP))

// Calls the intrinsic with the arguments, the order and the scope. `between` stands for acquire, release and both.
#define IN_ORDER(order, between, scope, intrinsic, ...) \
    ((order) == memory_order_relaxed   ? AT_SCOPE(scope, intrinsic, __VA_ARGS__, RELAXED) \
     : (order) == memory_order_seq_cst ? AT_SCOPE(scope, intrinsic, __VA_ARGS__, SEQ_CST) \
                                       : AT_SCOPE(scope, intrinsic, __VA_ARGS__, between))

#endif
