//! The PTX that the emulator runs, and what each instruction means in the terms of `cuda100_ptx.h`.

/// Qualifiers that change no result here.
pub const HINTS: &[&str] = &["aligned", "weak", "nc", "ca", "cg", "cs", "lu", "cv", "wb", "wt", "L1", "L2"];

#[rustfmt::skip]
pub const TYPES: &[(&str, &str)] = &[
    ("b8", "unsigned char"), ("u8", "unsigned char"), ("s8", "signed char"),
    ("b16", "unsigned short"), ("u16", "unsigned short"), ("s16", "short"),
    ("b32", "unsigned"), ("u32", "unsigned"), ("s32", "int"), ("f32", "float"),
    ("b64", "Bits"), ("u64", "Bits"), ("s64", "long long"), ("f64", "double"),
];

/// What the meanings below take from `cuda100_ptx`. Each is declared again where it is used, to hide the kernel's names.
pub const NAMES: &str = "Async Bits Builtin Hopper hopper meet move_box multiply_in_warpgroup Number Scope WarpOp async_copy bit_cast bits builtin copy_async extract_bits \
    fence flush generic_address give_way insert_bits kArch load load_matrices look_up_bits multiply permute_bytes put \
    round_to_tf32 shared_address shuffle store store_matrices thread_rank trap unsupported";

pub const SPECIAL_REGISTERS: &[(&str, &str)] = &[
    ("laneid", "thread_rank() % 32"),
    ("warpid", "thread_rank() / 32"),
    ("lanemask_eq", "1u << thread_rank() % 32"),
    ("lanemask_lt", "~(~0u << thread_rank() % 32)"),
    ("lanemask_le", "~(~1u << thread_rank() % 32)"),
    ("lanemask_ge", "~0u << thread_rank() % 32"),
    ("lanemask_gt", "~1u << thread_rank() % 32"),
    ("tid.x", "builtin(Builtin::ThreadIdx).x"),
    ("tid.y", "builtin(Builtin::ThreadIdx).y"),
    ("tid.z", "builtin(Builtin::ThreadIdx).z"),
    ("clock", "::clock64()"),
    ("clock64", "::clock64()"),
    ("cluster_ctarank", "hopper(Hopper::ClusterPlace, 0, 3)"),
    ("cluster_nctarank", "hopper(Hopper::ClusterPlace, 1, 3)"),
    ("WARP_SZ", "32"),
];

/// An opcode's pattern, the oldest chip that has it, and its meaning. The first row that fits is the one that counts.
///
/// In a pattern, `a|b` is either word, `a?` is optional, `T` is any type and `I` an integer's. In a meaning:
///
/// | | |
/// | --- | --- |
/// | `=`, `==` | The rest goes to the first operand, as a value of the type or as bits |
/// | `$1`, `#1`, `@1` | The second operand as a value of the type, as bits, or as an address |
/// | `$T`, `$W`, `$N` | The opcode's last type, an integer as wide, and the length of its vector |
/// | `$R`, `$A` | All the registers as an array, and the address among them |
/// | `?0` | The word at the pattern's first choice |
#[rustfmt::skip]
pub const INSTRUCTIONS: &[(&str, u32, &str)] = &[
    // Moves, comparisons and bits.
    ("mov.T", 50, "==#1"),
    ("selp.T", 50, "==#3 ? #1 : #2"),
    ("setp.eq.I", 50, "=$1 == $2"),
    ("setp.ne.I", 50, "=$1 != $2"),
    ("setp.lt.I", 50, "=$1 < $2"),
    ("setp.le.I", 50, "=$1 <= $2"),
    ("setp.gt.I", 50, "=$1 > $2"),
    ("setp.ge.I", 50, "=$1 >= $2"),
    ("add.I", 50, "=#1 + #2"),
    ("sub.I", 50, "=#1 - #2"),
    ("and.I", 50, "=#1 & #2"),
    ("or.I", 50, "=#1 | #2"),
    ("xor.I", 50, "=#1 ^ #2"),
    ("bfind.u32", 50, "=31 - ::__clz($1)"),
    ("bfe.I", 50, "=extract_bits(#1, 8 * sizeof($T), ($T)-1 < 0, #2, #3)"),
    ("bfi.b32|b64", 50, "=insert_bits(#1, #2, 8 * sizeof($T), #3, #4)"),
    ("prmt.b32", 50, "=permute_bytes(#1, #2, #3)"),
    ("lop3.b32", 50, "=look_up_bits(#1, #2, #3, #4)"),

    // Floats.
    ("fma.rn.ftz?.f32|f64", 50, "=::fma($1, $2, $3)"),
    ("ex2.approx.ftz?.f32", 50, "=::exp2f($1)"),
    ("lg2.approx.ftz?.f32", 50, "=::log2f($1)"),
    ("rcp.approx|rn.ftz?.f32", 50, "=1 / $1"),
    ("sqrt.approx|rn.ftz?.f32", 50, "=::sqrtf($1)"),
    ("rsqrt.approx.ftz?.f32", 50, "=::rsqrtf($1)"),
    ("sin|cos.approx.ftz?.f32", 50, "=::cuda100_fast_?0($1)"),
    ("tanh.approx.f32", 75, "=::tanhf($1)"),

    // Conversions.
    ("cvt.u16|u32|u64|s16|s32|s64.I", 50, "=$1"),
    ("cvt.rni.s32.f32", 50, "==::__float2int_rn($1)"),
    ("cvt.rzi.s32.f32", 50, "==::__float2int_rz($1)"),
    ("cvt.rn.f32.I", 50, "=bits<float>($1)"),
    ("cvt.f32.f16", 50, "=::cuda100::fp16::widen_half(#1)"),
    ("cvt.f32.bf16", 80, "=::cuda100::bf16::widen_half(#1)"),
    ("cvt.rn.f16.f32", 50, "==::cuda100::fp16::round_to_half($1)"),
    ("cvt.rn.bf16.f32", 80, "==::cuda100::bf16::round_to_half($1)"),
    ("cvt.rn.f16x2.f32", 80, "==::cuda100::fp16::round_to_half($1) << 16 | ::cuda100::fp16::round_to_half($2)"),
    ("cvt.rn.bf16x2.f32", 80, "==::cuda100::bf16::round_to_half($1) << 16 | ::cuda100::bf16::round_to_half($2)"),
    ("cvt.rna.tf32.f32", 80, "==round_to_tf32($1)"),
    ("cvta.to?.global.u64", 50, "=#1"),
    ("cvta.to.shared.u64", 50, "=shared_address((void*)#1)"),
    ("cvta.shared.u64", 50, "=@1"),

    // Memory.
    ("ld.global|shared?.v2|v4?.T", 50, "load<$W, $N>($R, $A)"),
    ("st.global|shared?.v2|v4?.T", 50, "store<$W, $N>($A, $R)"),
    ("ld.volatile.global|shared?.T", 50, "=*(volatile $T*)@1"),
    ("st.volatile.global|shared?.T", 50, "*(volatile $T*)@0 = $1"),
    ("ld.relaxed|acquire.cta|gpu|sys.global|shared?.T", 70,
        "give_way(); *$R = *(volatile $W*)$A; if (has_acquire) fence(has_cta ? Scope::Block : Scope::Device)"),
    ("st.relaxed|release.cta|gpu|sys.global|shared?.T", 70,
        "if (has_release) fence(has_cta ? Scope::Block : Scope::Device); *(volatile $T*)@0 = $1"),
    ("red.relaxed|release?.cta|gpu|sys?.global|shared?.add.u32|s32|u64|f32", 70,
        "if (has_release) fence(has_cta ? Scope::Block : Scope::Device); ::atomicAdd(($T*)@0, $1)"),
    ("prefetch|prefetchu.global|local?", 50, "(void)#0"),
    ("membar.cta|gl|sys", 50, "fence(has_cta ? Scope::Block : Scope::Device)"),
    ("fence.sc|acq_rel?.cta|gpu|sys", 70, "fence(has_cta ? Scope::Block : Scope::Device)"),
    ("cp.async.shared.global", 80, "copy_async(@0, #1, #2, #2)"),
    ("cp.async.shared.global", 80, "copy_async(@0, #1, #2, $3)"),
    ("cp.async.commit_group", 80, "async_copy(Async::Commit, nullptr, 0)"),
    ("cp.async.wait_group", 80, "async_copy(Async::Wait, nullptr, #0)"),
    ("cp.async.wait_all", 80, "async_copy(Async::Commit, nullptr, 0), async_copy(Async::Wait, nullptr, 0)"),

    // Warps and blocks.
    ("bar|barrier.cta?.sync", 50, "#0 ? (void)(hopper(Hopper::ArriveNamed, #0), hopper(Hopper::WaitForTicket)) : ::__syncthreads()"),
    ("bar|barrier.cta?.sync", 50, "hopper(Hopper::ArriveNamed, #0, #1), hopper(Hopper::WaitForTicket)"),
    ("bar|barrier.cta?.arrive", 50, "hopper(Hopper::ArriveNamed, #0, #1)"),
    ("bar.warp.sync", 50, "::__syncwarp(#0)"),
    ("activemask.b32", 50, "=::__activemask()"),
    ("shfl.sync.idx.b32", 50, "=shuffle(WarpOp::Index, #1, #2, #3, #4)"),
    ("shfl.sync.up.b32", 50, "=shuffle(WarpOp::Up, #1, #2, #3, #4)"),
    ("shfl.sync.down.b32", 50, "=shuffle(WarpOp::Down, #1, #2, #3, #4)"),
    ("shfl.sync.bfly.b32", 50, "=shuffle(WarpOp::Xor, #1, #2, #3, #4)"),
    ("vote.sync.ballot|any|all|uni.b32|pred", 50, "=::__?0_sync(#2, #1 != 0)"),
    ("nanosleep.u32", 70, "(void)#0, give_way()"),
    ("trap", 50, "trap()"),

    // Tensor cores.
    ("ldmatrix.sync.m8n8?.x1|x2|x4.trans?.m8n8?.shared?.b16", 75, "load_matrices<$N>($R, $A, has_trans)"),
    ("stmatrix.sync.m8n8?.x1|x2|x4.trans?.m8n8?.shared?.b16", 90, "store_matrices<$N>($A, $R, has_trans)"),
    ("mma.sync.m16n8k8.row.col.f16|f32.f16.f16.f16|f32", 75, "multiply({16, 8, 8}, $R, Number::?0, Number::f16, Number::f16, Number::?1)"),
    ("mma.sync.m16n8k16.row.col.f16|f32.f16.f16.f16|f32", 80, "multiply({16, 8, 16}, $R, Number::?0, Number::f16, Number::f16, Number::?1)"),
    ("mma.sync.m16n8k8.row.col.f32.bf16|tf32.bf16|tf32.f32", 80, "multiply({16, 8, 8}, $R, Number::f32, Number::?0, Number::?1, Number::f32)"),
    ("mma.sync.m16n8k16.row.col.f32.bf16.bf16.f32", 80, "multiply({16, 8, 16}, $R, Number::f32, Number::bf16, Number::bf16, Number::f32)"),
    ("mma.sync.m16n8k16.row.col.s32.s8|u8.s8|u8.s32", 80, "multiply({16, 8, 16}, $R, Number::s32, Number::?0, Number::?1, Number::s32)"),
    ("mma.sync.m16n8k32.row.col.s32.s8|u8.s8|u8.s32", 80, "multiply({16, 8, 32}, $R, Number::s32, Number::?0, Number::?1, Number::s32)"),

    // Barriers with phases. A wait here lasts until its phase ends, and so never answers false.
    ("mbarrier.init.shared?.b64", 80, "hopper(Hopper::InitBarrier, @0, #1)"),
    ("mbarrier.inval.shared?.b64", 80, "(void)#0"),
    ("mbarrier.arrive.release|relaxed?.cta|cluster?.shared?.b64", 80, "=hopper(Hopper::Arrive, @1, 1)"),
    ("mbarrier.arrive.release|relaxed?.cta|cluster?.shared?.b64", 90, "=hopper(Hopper::Arrive, @1, #2)"),
    ("mbarrier.arrive.expect_tx.release|relaxed?.cta|cluster?.shared?.b64", 90, "=hopper(Hopper::Arrive, @1, 1, #2)"),
    ("mbarrier.expect_tx.relaxed?.cta|cluster?.shared?.b64", 90, "hopper(Hopper::Arrive, @0, 0, #1)"),
    ("mbarrier.test_wait.parity?.acquire?.cta|cluster?.shared?.b64", 80, "=hopper(Hopper::WaitForParity, @1, #2)"),
    ("mbarrier.try_wait.parity?.acquire?.cta|cluster?.shared?.b64", 90, "=hopper(Hopper::WaitForParity, @1, #2)"),
    ("mbarrier.try_wait.parity?.acquire?.cta|cluster?.shared?.b64", 90, "=((void)#3, hopper(Hopper::WaitForParity, @1, #2))"),
    ("fence.mbarrier_init.release.cluster", 90, ""),

    // Launches that overlap.
    ("griddepcontrol.launch_dependents", 90, ""),
    ("griddepcontrol.wait", 90, "fence(Scope::EarlierLaunches)"),

    // Clusters.
    ("barrier.cluster.arrive.release|relaxed?", 90, "hopper(Hopper::ArriveInCluster)"),
    ("barrier.cluster.wait.acquire?", 90, "hopper(Hopper::WaitForTicket, 1)"),
    ("mapa.shared.u32|u64", 90, "=shared_address((void*)hopper(Hopper::MapShared, @1, #2))"),
    ("mapa.u64", 90, "=hopper(Hopper::MapShared, #1, #2)"),

    // The copy engine. `hopper.rs` has its boxes, and wgmma itself.
    ("cp.async.bulk.shared.global.mbarrier::complete_tx::bytes", 90, "hopper(Hopper::LoadBytes, @0, #1, #2, @3)"),
    ("cp.async.bulk.shared.global.mbarrier::complete_tx::bytes.multicast", 90, "hopper(Hopper::LoadBytes, @0, #1, #2, @3, #4)"),
    ("cp.async.bulk.global.shared.bulk_group", 90, "hopper(Hopper::StoreBytes, @1, #0, #2)"),
    ("cp.async.bulk.prefetch.global", 90, "(void)#0, (void)#1"),
    ("cp.async.bulk.commit_group", 90, "hopper(Hopper::CommitStores)"),
    ("cp.async.bulk.wait_group.read?", 90, "hopper(Hopper::WaitForStores, #0)"),
    ("prefetch.const|param?.tensormap", 90, "(void)#0"),
    ("fence.proxy.async.shared|global?", 90, "hopper(Hopper::FenceProxy)"),
    ("wgmma.fence.sync", 90, "meet(), hopper(Hopper::FenceProducts)"),
    ("wgmma.commit_group.sync", 90, "meet(), hopper(Hopper::CommitProducts)"),
    ("wgmma.wait_group.sync", 90, "hopper(Hopper::WaitForProducts, #0), meet()"),
    ("setmaxnreg.inc|dec.sync.u32", 90, "(void)#0"),
];
