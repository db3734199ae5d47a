"""Where each HIP call that launches or copies has its stream."""

from enum import IntEnum


class stream_use_t(IntEnum):
    """Besides a place among the call's integer words: six in registers, then the stack's. A dim3 is two."""

    STREAM_NONE = -1
    STREAM_DEFAULT = -2
    STREAM_MADE = -3  # and returned through the first word


_PLACES = {
    stream_use_t.STREAM_MADE: """
        hipStreamCreate hipStreamCreateWithFlags hipStreamCreateWithPriority hipExtStreamCreateWithCUMask
    """,
    stream_use_t.STREAM_DEFAULT: """
        hipMemcpy hipMemcpy2D hipMemcpy3D hipMemcpyDtoD hipMemcpyDtoH hipMemcpyHtoD hipMemcpyPeer
        hipMemcpyFromSymbol hipMemcpyToSymbol hipMemcpyParam2D hipMemset hipMemset2D hipMemset3D hipMemsetD8
        hipMemsetD16 hipMemsetD32 hipMemsetD2D8 hipMemsetD2D16 hipMemsetD2D32 hipMemcpy3DPeer
    """,
    1: "hipGraphLaunch hipMemcpy3DAsync hipMemcpyParam2DAsync hipDrvMemcpy3DAsync hipMemcpy3DPeerAsync",
    3: """
        hipMemcpyDtoDAsync hipMemcpyDtoHAsync hipMemcpyHtoDAsync hipMemsetAsync hipMemsetD8Async
        hipMemsetD16Async hipMemsetD32Async
    """,
    4: "hipMemcpyAsync hipMemcpyWithStream hipMemcpy3DBatchAsync",
    5: """
        hipMemcpyPeerAsync hipMemcpyFromSymbolAsync hipMemcpyToSymbolAsync hipMemset2DAsync
        hipMemsetD2D8Async hipMemsetD2D16Async hipMemsetD2D32Async
    """,
    7: "hipLaunchKernel hipExtLaunchKernel hipLaunchCooperativeKernel hipMemcpy2DAsync",
    8: """
        hipModuleLaunchKernel hipModuleLaunchCooperativeKernel hipExtModuleLaunchKernel
        hipHccModuleLaunchKernel hipMemcpyBatchAsync
        _Z24hipExtModuleLaunchKernelP18ihipModuleSymbol_tjjjjjjmP12ihipStream_tPPvS4_P11ihipEvent_tS6_j
        _Z24hipHccModuleLaunchKernelP18ihipModuleSymbol_tjjjjjjmP12ihipStream_tPPvS4_P11ihipEvent_tS6_
    """,
}
STREAM_PLACES = {name: int(place) for place, names in _PLACES.items() for name in names.split()}
