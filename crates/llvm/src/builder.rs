//! The part of LLVM's C interface that builds a module, without `unsafe` for its callers.
//!
//! Handles are valid for as long as the [`Builder`] that gave them, and none leaves this crate.

use std::ffi::{CStr, CString, c_char};
use std::ptr::null_mut;

use llvm_sys::analysis::{LLVMVerifierFailureAction, LLVMVerifyModule};
use llvm_sys::core::*;
use llvm_sys::prelude::*;
use llvm_sys::{
    LLVMAtomicOrdering, LLVMAtomicRMWBinOp, LLVMAttributeFunctionIndex, LLVMCallConv, LLVMIntPredicate, LLVMLinkage,
    LLVMOpcode, LLVMRealPredicate, LLVMTypeKind, LLVMUnnamedAddr,
};

/// Makes calls to LLVM whose pointers are live handles of one context, or slices passed with their lengths.
macro_rules! llvm {
    ($($calls:tt)*) => {{
        // SAFETY: see above. Handles come only from the builder, which owns the context.
        unsafe { $($calls)* }
    }};
}

const UNNAMED: *const c_char = c"".as_ptr();

/// A value of LLVM's.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(transparent)]
pub struct Node(LLVMValueRef);

#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(transparent)]
pub struct Ty(LLVMTypeRef);

/// A basic block.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(transparent)]
pub struct Label(LLVMBasicBlockRef);

/// A slice of handles as LLVM takes it, and never writes it.
fn raw<Handle, Raw>(handles: &[Handle]) -> *mut Raw {
    handles.as_ptr().cast_mut().cast()
}

/// Takes over a string that LLVM allocated.
///
/// # Safety
/// `message` came from LLVM for its caller to dispose of.
pub unsafe fn take_message(message: *mut c_char) -> String {
    llvm! {
        let text = CStr::from_ptr(message).to_string_lossy().into_owned();
        LLVMDisposeMessage(message);
        text
    }
}

impl Ty {
    /// One lane is the type itself.
    pub fn vector(self, lanes: u32) -> Self {
        if lanes == 1 { self } else { Self(llvm!(LLVMVectorType(self.0, lanes))) }
    }

    pub fn lanes(self) -> u32 {
        llvm!(if LLVMGetTypeKind(self.0) == LLVMTypeKind::LLVMVectorTypeKind { LLVMGetVectorSize(self.0) } else { 1 })
    }

    pub fn lane(self) -> Self {
        if self.lanes() == 1 { self } else { Self(llvm!(LLVMGetElementType(self.0))) }
    }

    pub fn array(self, length: u64) -> Self {
        Self(llvm!(LLVMArrayType2(self.0, length)))
    }

    pub fn zero(self) -> Node {
        Node(llvm!(LLVMConstNull(self.0)))
    }

    pub fn undef(self) -> Node {
        Node(llvm!(LLVMGetUndef(self.0)))
    }

    /// An integer constant, in every lane. `bits` must fit.
    pub fn constant(self, bits: u64) -> Node {
        let lane = Node(llvm!(LLVMConstInt(self.lane().0, bits, 0)));
        if self.lanes() == 1 { lane } else { Node::vector(&vec![lane; self.lanes() as usize]) }
    }
}

impl Node {
    /// A vector of constants, or the only one.
    pub fn vector(lanes: &[Self]) -> Self {
        if let &[only] = lanes { only } else { Self(llvm!(LLVMConstVector(raw(lanes), lanes.len() as u32))) }
    }

    pub fn ty(self) -> Ty {
        Ty(llvm!(LLVMTypeOf(self.0)))
    }

    pub fn lanes(self) -> u32 {
        self.ty().lanes()
    }

    pub fn param(self, index: u32) -> Self {
        Self(llvm!(LLVMGetParam(self.0, index)))
    }

    pub fn add_incoming(self, mut value: Self, mut from: Label) {
        llvm!(LLVMAddIncoming(self.0, &mut value.0, &mut from.0, 1));
    }

    pub fn aligned(self, align: u32) -> Self {
        llvm!(LLVMSetAlignment(self.0, align));
        self
    }

    pub fn volatile(self, volatile: bool) -> Self {
        llvm!(LLVMSetVolatile(self.0, volatile.into()));
        self
    }

    pub fn ordered(self, ordering: LLVMAtomicOrdering) -> Self {
        llvm!(LLVMSetOrdering(self.0, ordering));
        self
    }

    /// Marks an addition, subtraction, product or left shift, unless it was folded.
    pub fn promise_no_wrap(self, signed: bool, unsigned: bool) {
        llvm! {
            if !LLVMIsABinaryOperator(self.0).is_null() {
                LLVMSetNSW(self.0, signed.into());
                LLVMSetNUW(self.0, unsigned.into());
            }
        }
    }
}

/// A module in its own context, and a place in it.
pub struct Builder {
    context: LLVMContextRef,
    module: LLVMModuleRef,
    place: LLVMBuilderRef,
}

impl Drop for Builder {
    fn drop(&mut self) {
        llvm! {
            LLVMDisposeBuilder(self.place);
            LLVMContextDispose(self.context);
        }
    }
}

/// Declares methods that each append one instruction made from nodes.
macro_rules! instructions {
    ($($name:ident($($operand:ident),*) = $build:ident;)*) => {$(
        pub fn $name(&self, $($operand: Node),*) -> Node {
            Node(llvm!($build(self.place, $($operand.0,)* UNNAMED)))
        }
    )*};
}

impl Builder {
    pub fn new() -> Self {
        llvm! {
            let context = LLVMContextCreate();
            let module = LLVMModuleCreateWithNameInContext(UNNAMED, context);
            Self { context, module, place: LLVMCreateBuilderInContext(context) }
        }
    }

    pub fn handles(&self) -> (LLVMContextRef, LLVMModuleRef) {
        (self.context, self.module)
    }

    pub fn text(&self) -> String {
        llvm!(take_message(LLVMPrintModuleToString(self.module)))
    }

    pub fn verify(&self) -> Result<(), String> {
        llvm! {
            let mut message = null_mut();
            let broken = LLVMVerifyModule(self.module, LLVMVerifierFailureAction::LLVMReturnStatusAction, &mut message);
            let message = take_message(message);
            if broken == 0 { Ok(()) } else { Err(message) }
        }
    }

    pub fn int(&self, bits: u32) -> Ty {
        Ty(llvm!(LLVMIntTypeInContext(self.context, bits)))
    }

    pub fn float(&self, bits: u32) -> Ty {
        Ty(llvm!(match bits {
            16 => LLVMHalfTypeInContext(self.context),
            32 => LLVMFloatTypeInContext(self.context),
            _ => LLVMDoubleTypeInContext(self.context),
        }))
    }

    pub fn pointer(&self) -> Ty {
        self.pointer_in(0)
    }

    pub fn pointer_in(&self, space: u32) -> Ty {
        Ty(llvm!(LLVMPointerTypeInContext(self.context, space)))
    }

    /// What a function with these results returns.
    pub fn returned(&self, results: &[Ty]) -> Ty {
        match results {
            [] => Ty(llvm!(LLVMVoidTypeInContext(self.context))),
            &[only] => only,
            _ => Ty(llvm!(LLVMStructTypeInContext(self.context, raw(results), results.len() as u32, 0))),
        }
    }

    /// The function with this name, declared if it is new.
    pub fn function(&self, name: &str, params: &[Ty], result: Ty) -> Node {
        let name = CString::new(name).expect("symbols are made of printable characters");
        llvm! {
            let known = LLVMGetNamedFunction(self.module, name.as_ptr());
            if !known.is_null() {
                return Node(known);
            }
            let ty = LLVMFunctionType(result.0, raw(params), params.len() as u32, 0);
            let function = LLVMAddFunction(self.module, name.as_ptr(), ty);
            // A lane's whole address may be an index from null. LLVM would take that to overlap nothing.
            for name in [c"nounwind", c"null_pointer_is_valid"] {
                let kind = LLVMGetEnumAttributeKindForName(name.as_ptr(), name.count_bytes());
                let attribute = LLVMCreateEnumAttribute(self.context, kind, 0);
                LLVMAddAttributeAtIndex(function, LLVMAttributeFunctionIndex, attribute);
            }
            Node(function)
        }
    }

    /// Hides a function, and lets it pass more in registers.
    pub fn make_internal(&self, function: Node) {
        llvm! {
            LLVMSetLinkage(function.0, LLVMLinkage::LLVMInternalLinkage);
            LLVMSetFunctionCallConv(function.0, LLVMCallConv::LLVMFastCallConv as u32);
        }
    }

    pub fn add_attribute(&self, function: Node, key: &str, value: &str) {
        let [(key, key_length), (value, length)] = [key, value].map(|text| (text.as_ptr().cast(), text.len() as u32));
        llvm! {
            let attribute = LLVMCreateStringAttribute(self.context, key, key_length, value, length);
            LLVMAddAttributeAtIndex(function.0, LLVMAttributeFunctionIndex, attribute);
        }
    }

    /// Makes a function the entry of a GPU kernel whose blocks have at most this many threads.
    pub fn make_kernel(&self, function: Node, most_threads: u32) {
        llvm!(LLVMSetFunctionCallConv(function.0, LLVMCallConv::LLVMPTXKernelCallConv as u32));
        self.add_attribute(function, "nvvm.maxntid", &most_threads.to_string());
    }

    /// The address of memory whose size each launch gives.
    pub fn sized_at_launch(&self, space: u32, align: u32) -> Node {
        let ty = self.int(8).array(0);
        let name = c"local_memory".as_ptr();
        let known = Some(llvm!(LLVMGetNamedGlobal(self.module, name))).filter(|known| !known.is_null());
        Node(known.unwrap_or_else(|| llvm!(LLVMAddGlobalInAddressSpace(self.module, ty.0, name, space)))).aligned(align)
    }

    /// The address of read-only bytes.
    pub fn data(&self, bytes: &[u8], align: u32, space: u32) -> Node {
        llvm! {
            let content = LLVMConstStringInContext2(self.context, bytes.as_ptr().cast(), bytes.len(), 1);
            let global = LLVMAddGlobalInAddressSpace(self.module, LLVMTypeOf(content), UNNAMED, space);
            LLVMSetInitializer(global, content);
            LLVMSetGlobalConstant(global, 1);
            LLVMSetLinkage(global, LLVMLinkage::LLVMPrivateLinkage);
            LLVMSetUnnamedAddress(global, LLVMUnnamedAddr::LLVMNoUnnamedAddr);
            Node(global).aligned(align)
        }
    }

    pub fn add_label(&self, function: Node) -> Label {
        Label(llvm!(LLVMAppendBasicBlockInContext(self.context, function.0, UNNAMED)))
    }

    /// A new block that follows the current one.
    pub fn next_label(&self) -> Label {
        let label = self.add_label(Node(llvm!(LLVMGetBasicBlockParent(self.label().0))));
        llvm!(LLVMMoveBasicBlockAfter(label.0, self.label().0));
        label
    }

    pub fn label(&self) -> Label {
        Label(llvm!(LLVMGetInsertBlock(self.place)))
    }

    pub fn go_to(&self, label: Label) {
        llvm!(LLVMPositionBuilderAtEnd(self.place, label.0));
    }

    /// Adds instructions to a finished block, before its terminator. Calls of this do not nest.
    pub fn append_to<R>(&self, label: Label, emit: impl FnOnce() -> R) -> R {
        let current = self.label();
        llvm!(LLVMPositionBuilderBefore(self.place, LLVMGetBasicBlockTerminator(label.0)));
        let result = emit();
        self.go_to(current);
        result
    }

    /// Adds instructions to the start of a block, after its phis.
    pub fn prepend_to<R>(&self, label: Label, emit: impl FnOnce() -> R) -> R {
        let current = self.label();
        llvm! {
            let mut first = LLVMGetFirstInstruction(label.0);
            while !first.is_null() && !LLVMIsAPHINode(first).is_null() {
                first = LLVMGetNextInstruction(first);
            }
            LLVMPositionBuilder(self.place, label.0, first);
        }
        let result = emit();
        self.go_to(current);
        result
    }

    /// What `node` sign-extends, if it does so in the current block.
    pub fn extended_here(&self, node: Node) -> Option<Node> {
        llvm! {
            let here = !LLVMIsASExtInst(node.0).is_null() && LLVMGetInstructionParent(node.0) == self.label().0;
            here.then(|| Node(LLVMGetOperand(node.0, 0)))
        }
    }

    instructions! {
        select(condition, a, b) = LLVMBuildSelect;
        extract(vector, lane) = LLVMBuildExtractElement;
        insert(vector, value, lane) = LLVMBuildInsertElement;
        freeze(value) = LLVMBuildFreeze;
        negate_float(value) = LLVMBuildFNeg;
    }

    pub fn binary(&self, op: LLVMOpcode, a: Node, b: Node) -> Node {
        Node(llvm!(LLVMBuildBinOp(self.place, op, a.0, b.0, UNNAMED)))
    }

    /// A cast, or `a` itself if it has the type already.
    pub fn cast(&self, op: LLVMOpcode, a: Node, to: Ty) -> Node {
        Node(llvm!(LLVMBuildCast(self.place, op, a.0, to.0, UNNAMED)))
    }

    pub fn bitcast(&self, a: Node, to: Ty) -> Node {
        self.cast(LLVMOpcode::LLVMBitCast, a, to)
    }

    /// Truncates or extends integers.
    pub fn resize(&self, a: Node, to: Ty, signed: bool) -> Node {
        Node(llvm!(LLVMBuildIntCast2(self.place, a.0, to.0, signed.into(), UNNAMED)))
    }

    pub fn icmp(&self, predicate: LLVMIntPredicate, a: Node, b: Node) -> Node {
        Node(llvm!(LLVMBuildICmp(self.place, predicate, a.0, b.0, UNNAMED)))
    }

    pub fn fcmp(&self, predicate: LLVMRealPredicate, a: Node, b: Node) -> Node {
        Node(llvm!(LLVMBuildFCmp(self.place, predicate, a.0, b.0, UNNAMED)))
    }

    pub fn i32(&self, value: u32) -> Node {
        self.int(32).constant(value.into())
    }

    /// At least two lanes, numbered through `a` and then `b`. `None` means any value.
    pub fn shuffle(&self, a: Node, b: Node, lanes: impl IntoIterator<Item = Option<u32>>) -> Node {
        let lanes = lanes.into_iter().map(|lane| lane.map_or(self.int(32).undef(), |lane| self.i32(lane)));
        Node(llvm!(LLVMBuildShuffleVector(self.place, a.0, b.0, Node::vector(&lanes.collect::<Vec<_>>()).0, UNNAMED)))
    }

    /// `pointer + index * scale`, for each lane of a signed `index`.
    pub fn address(&self, pointer: Node, mut index: Node, scale: u32) -> Node {
        let element = self.int(8).array(scale.into());
        Node(llvm!(LLVMBuildGEP2(self.place, element.0, pointer.0, &mut index.0, 1, UNNAMED)))
    }

    pub fn alloca(&self, size: u64, align: u32) -> Node {
        Node(llvm!(LLVMBuildAlloca(self.place, self.int(8).array(size).0, UNNAMED))).aligned(align)
    }

    pub fn load(&self, ty: Ty, pointer: Node, align: u32) -> Node {
        Node(llvm!(LLVMBuildLoad2(self.place, ty.0, pointer.0, UNNAMED))).aligned(align)
    }

    pub fn store(&self, pointer: Node, value: Node, align: u32) -> Node {
        Node(llvm!(LLVMBuildStore(self.place, value.0, pointer.0))).aligned(align)
    }

    pub fn modify(&self, op: LLVMAtomicRMWBinOp, pointer: Node, value: Node, ordering: LLVMAtomicOrdering) -> Node {
        Node(llvm!(LLVMBuildAtomicRMW(self.place, op, pointer.0, value.0, ordering, 0)))
    }

    /// The value that was in memory, and whether it was replaced. It is sequentially consistent.
    pub fn compare_exchange(&self, pointer: Node, expected: Node, new: Node) -> [Node; 2] {
        let ordering = LLVMAtomicOrdering::LLVMAtomicOrderingSequentiallyConsistent;
        let both = llvm!(LLVMBuildAtomicCmpXchg(self.place, pointer.0, expected.0, new.0, ordering, ordering, 0));
        [0, 1].map(|index| self.field(Node(both), index))
    }

    pub fn fence(&self, ordering: LLVMAtomicOrdering, one_thread: bool) {
        llvm!(LLVMBuildFence(self.place, ordering, one_thread.into(), UNNAMED));
    }

    pub fn field(&self, aggregate: Node, index: u32) -> Node {
        Node(llvm!(LLVMBuildExtractValue(self.place, aggregate.0, index, UNNAMED)))
    }

    pub fn call(&self, function: Node, args: &[Node]) -> Node {
        llvm! {
            let ty = LLVMGlobalGetValueType(function.0);
            let call = LLVMBuildCall2(self.place, ty, function.0, raw(args), args.len() as u32, UNNAMED);
            LLVMSetInstructionCallConv(call, LLVMGetFunctionCallConv(function.0));
            Node(call)
        }
    }

    /// An AVX-512 mask of at least eight lanes, about which LLVM then knows nothing. It costs no instruction.
    pub fn opaque_mask(&self, mask: Node) -> Node {
        self.assembly("", "=k,0", mask.ty(), &[mask])
    }

    /// An instruction given as text. It has an effect if its constraints say that it changes memory.
    pub fn assembly(&self, text: &str, constraints: &str, result: Ty, args: &[Node]) -> Node {
        let types: Vec<Ty> = args.iter().map(|arg| arg.ty()).collect();
        let (effect, dialect) =
            (constraints.ends_with("~{memory}"), llvm_sys::LLVMInlineAsmDialect::LLVMInlineAsmDialectATT);
        llvm! {
            let ty = LLVMFunctionType(result.0, raw(&types), types.len() as u32, 0);
            let (start, rules) = (text.as_ptr().cast(), constraints.as_ptr().cast());
            let code = LLVMGetInlineAsm(ty, start, text.len(), rules, constraints.len(), effect.into(), 0, dialect, 0);
            Node(LLVMBuildCall2(self.place, ty, code, raw(args), args.len() as u32, UNNAMED))
        }
    }

    /// Calls the form of an intrinsic that the types in `overloads` choose.
    pub fn intrinsic(&self, name: &str, overloads: &[Ty], args: &[Node]) -> Node {
        let id = llvm!(LLVMLookupIntrinsicID(name.as_ptr().cast(), name.len()));
        assert!(id != 0, "LLVM has no intrinsic named {name}");
        self.call(Node(llvm!(LLVMGetIntrinsicDeclaration(self.module, id, raw(overloads), overloads.len()))), args)
    }

    pub fn phi(&self, ty: Ty) -> Node {
        Node(llvm!(LLVMBuildPhi(self.place, ty.0, UNNAMED)))
    }

    pub fn jump(&self, to: Label) {
        llvm!(LLVMBuildBr(self.place, to.0));
    }

    /// `likely` is the value that the condition nearly always has, if that is known.
    pub fn branch(&self, condition: Node, [then, otherwise]: [Label; 2], likely: Option<bool>) {
        let branch = Node(llvm!(LLVMBuildCondBr(self.place, condition.0, then.0, otherwise.0)));
        if let Some(likely) = likely {
            let weights = [likely, !likely].map(|often| self.i32(if often { 2000 } else { 1 }));
            self.annotate(branch, "prof", Some("branch_weights"), &weights);
        }
    }

    pub fn ret(&self, values: &[Node]) {
        llvm!(match values {
            [] => LLVMBuildRetVoid(self.place),
            [only] => LLVMBuildRet(self.place, only.0),
            _ => LLVMBuildAggregateRet(self.place, raw(values), values.len() as u32),
        });
    }

    /// Attaches metadata of some kind: an optional name, then constants.
    pub fn annotate(&self, instruction: Node, kind: &str, name: Option<&str>, constants: &[Node]) {
        llvm! {
            let name = name.map(|name| LLVMMDStringInContext2(self.context, name.as_ptr().cast(), name.len()));
            let constants = constants.iter().map(|constant| LLVMValueAsMetadata(constant.0));
            let mut items: Vec<_> = name.into_iter().chain(constants).collect();
            let node = LLVMMDNodeInContext2(self.context, items.as_mut_ptr(), items.len());
            let kind = LLVMGetMDKindIDInContext(self.context, kind.as_ptr().cast(), kind.len() as u32);
            LLVMSetMetadata(instruction.0, kind, LLVMMetadataAsValue(self.context, node));
        }
    }
}
