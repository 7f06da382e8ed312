"""A CUDA driver with no GPU behind it, which `fake_libcuda.c` loads into an executor.

It has the habits that the service must allow for: launches run later, new memory holds rubbish, printed text
waits for a synchronisation, and a fault fails every later call. It cannot run a cubin, so it knows the
kernels of `support.py` by their names.
"""

import ctypes
import os
import queue
import threading
import time
import traceback
from ctypes import c_char_p, c_float, c_int, c_int64, c_size_t, c_uint, c_uint64, c_void_p
from types import SimpleNamespace

INVALID_VALUE, OUT_OF_MEMORY, NOT_READY, ILLEGAL_ADDRESS, NOT_SUPPORTED, UNKNOWN = 1, 2, 600, 700, 801, 999
MEMORY_BYTES = 64 << 20
RECORD_BYTES = 80 * 8
# Threads in a block, shared bytes in a block, multiprocessors, compute capability, shared bytes on request.
ATTRIBUTES = {1: 1024, 8: 48 << 10, 16: 4, 75: 9, 76: 0, 97: 227 << 10}
RESIDENT_BLOCKS = 2

_functions = {}
_memory = {}
_handles = {}
_printed = []
_stream = queue.Queue()
_state = SimpleNamespace(fault=0)


class Refusal(Exception):
    pass


def address_of(name):
    return ctypes.cast(_functions[name], c_void_p).value if name in _functions else 0


def exported(*types, survives_fault=False):
    def export(function):
        def guarded(*args):
            try:
                return (not survives_fault and _state.fault) or function(*args) or 0
            except Refusal as refusal:
                return refusal.args[0]
            except Exception:
                traceback.print_exc()
                return UNKNOWN

        _functions[function.__name__] = ctypes.CFUNCTYPE(c_int, *types)(guarded)
        return function

    return export


def _store(address, type, value):
    type.from_address(address).value = value


def _new_handle(out, **fields):
    number = max(_handles, default=0) + 1
    _handles[number] = SimpleNamespace(**fields)
    _store(out, c_void_p, number)


def _allocate(size, byte=0xA5):
    block = ctypes.create_string_buffer(bytes([byte]) * size, size)
    _memory[ctypes.addressof(block)] = block
    return ctypes.addressof(block)


def _checked(address, size, error=INVALID_VALUE):
    if not any(start <= address <= start + len(block) - size for start, block in _memory.copy().items()):
        raise Refusal(error)
    return address


def _free_bytes():
    return MEMORY_BYTES - sum(map(len, _memory.values()))


def _work():
    while True:
        job = _stream.get()
        try:
            if not _state.fault:
                job()
        except Refusal as refusal:
            _state.fault = refusal.args[0]
        _stream.task_done()


def _drain():
    _stream.join()
    if _state.fault:
        raise Refusal(_state.fault)


def _element(address, index=0):
    return c_int64.from_address(_checked(address + 8 * index, 8, ILLEGAL_ADDRESS))


def _add(module, data, size, amount):
    _element(data).value += amount


def _mark(module, data, size, index):
    if index < size:
        _element(data, index).value = 1
    elif _element(module.record).value == 0:
        _element(module.record).value = 1


def _stray(module, data, size, index):
    _element(data, index).value = 1


def _spin(module, data, size, until):
    while _element(data).value != until:
        time.sleep(0.01)


def _say(module, data, size, times):
    _printed.extend(b"line %d\n" % each for each in range(times))


KERNELS = {"add": _add, "add_together": _add, "mark": _mark, "stray": _stray, "spin": _spin, "say": _say}


@exported(c_uint)
def cuInit(flags):
    threading.Thread(target=_work, daemon=True).start()


_ERROR_TEXT = ctypes.create_string_buffer(b"the fake driver refuses")


@exported(c_int, c_void_p, survives_fault=True)
def cuGetErrorString(error, out):
    _store(out, c_void_p, ctypes.addressof(_ERROR_TEXT))


@exported(c_void_p)
def cuDriverGetVersion(out):
    _store(out, c_int, 13030)


def _gpus():
    """A word for each: `ok` or `broken`."""
    return os.environ.get("CUDA_FAKE_GPUS", "ok").split()


@exported(c_void_p)
def cuDeviceGetCount(out):
    _store(out, c_int, len(_gpus()))


@exported(c_void_p, c_int)
def cuDeviceGet(out, ordinal):
    if _gpus()[ordinal] == "broken":
        raise Refusal(INVALID_VALUE)
    _store(out, c_int, ordinal)


@exported(c_void_p, c_int, c_int)
def cuDeviceGetName(out, size, device):
    ctypes.memmove(out, b"Fake GPU\0", 9)


@exported(c_void_p, c_int)
def cuDeviceGetUuid(out, device):
    ctypes.memmove(out, bytes(range(device, device + 16)), 16)


@exported(c_void_p, c_int, c_int)
def cuDeviceGetAttribute(out, which, device):
    if which not in ATTRIBUTES:
        raise Refusal(INVALID_VALUE)
    _store(out, c_int, ATTRIBUTES[which])


@exported(c_void_p, c_int)
def cuDeviceTotalMem(out, device):
    _store(out, c_size_t, MEMORY_BYTES)


@exported(c_void_p, c_int)
def cuDevicePrimaryCtxRetain(out, device):
    _new_handle(out)


@exported(c_void_p)
def cuCtxSetCurrent(context):
    return 0 if context in _handles else INVALID_VALUE


@exported(c_int, c_size_t)
def cuCtxSetLimit(limit, value):
    return 0 if value else INVALID_VALUE


@exported()
def cuCtxSynchronize():
    _drain()
    os.write(1, b"".join(_printed))
    _printed.clear()


@exported(c_void_p, c_void_p)
def cuMemGetInfo(free, total):
    _store(free, c_size_t, _free_bytes())
    _store(total, c_size_t, MEMORY_BYTES)


@exported(c_void_p, c_size_t)
def cuMemAlloc(out, size):
    if not 0 < size <= _free_bytes():
        raise Refusal(OUT_OF_MEMORY if size else INVALID_VALUE)
    _store(out, c_uint64, _allocate(size))


@exported(c_uint64)
def cuMemFree(address):
    # It does not wait, so a launch that is still queued on this memory faults.
    del _memory[address]


@exported(c_void_p, c_size_t, c_uint)
def cuMemHostAlloc(out, size, flags):
    _store(out, c_void_p, _allocate(size))


@exported(c_void_p, c_size_t, c_uint)
def cuMemHostRegister(host, size, flags):
    return NOT_SUPPORTED if os.environ.get("CUDA_FAKE_IS_VIRTUAL") else 0


@exported(c_void_p, c_void_p, c_uint)
def cuMemHostGetDevicePointer(out, host, flags):
    _store(out, c_uint64, _checked(host, 1))


@exported(c_uint64, ctypes.c_ubyte, c_size_t)
def cuMemsetD8(address, byte, size):
    _checked(address, size)
    _stream.put(lambda: ctypes.memset(_checked(address, size, ILLEGAL_ADDRESS), byte, size))


@exported(c_uint64, c_uint, c_size_t, c_void_p)
def cuMemsetD32Async(address, value, count, stream):
    _checked(address, 4 * count)
    _stream.put(lambda: [_store(address + 4 * each, c_uint, value) for each in range(count)])


@exported(c_void_p, c_uint64, c_uint, c_uint)
def cuStreamWriteValue32(stream, address, value, flags):
    if os.environ.get("CUDA_FAKE_IS_VIRTUAL"):
        raise Refusal(NOT_SUPPORTED)
    cuMemsetD32Async(address, value, 1, stream)


@exported(c_uint64, c_void_p, c_size_t)
def cuMemcpyHtoD(target, source, size):
    _drain()
    ctypes.memmove(_checked(target, size), source, size)


@exported(c_void_p, c_uint64, c_size_t)
def cuMemcpyDtoH(target, source, size):
    _drain()
    ctypes.memmove(target, _checked(source, size), size)


@exported(c_uint64, c_uint64, c_size_t)
def cuMemcpyDtoD(target, source, size):
    for each in (target, source):
        _checked(each, size)
    _stream.put(lambda: ctypes.memmove(*(_checked(x, size, ILLEGAL_ADDRESS) for x in (target, source)), size))


@exported(c_uint64, c_uint64, c_size_t, c_void_p)
def cuMemcpyDtoDAsync(target, source, size, stream):
    cuMemcpyDtoD(target, source, size)


@exported(c_void_p, c_void_p)
def cuModuleLoadData(out, image):
    assert ctypes.string_at(image, 4) == b"\x7fELF"
    _new_handle(out, record=_allocate(RECORD_BYTES, 0))


@exported(c_void_p)
def cuModuleUnload(module):
    del _memory[_handles.pop(module).record]


@exported(c_void_p, c_void_p, c_char_p)
def cuModuleGetFunction(out, module, name):
    _new_handle(out, module=_handles[module], run=KERNELS[name.decode()], shared_bytes=ATTRIBUTES[8])


@exported(c_void_p, c_void_p, c_void_p, c_char_p)
def cuModuleGetGlobal(address, size, module, name):
    _store(address, c_uint64, _handles[module].record)
    _store(size, c_size_t, RECORD_BYTES)


@exported(c_void_p, c_int, c_int)
def cuFuncSetAttribute(function, which, value):
    _handles[function].shared_bytes = value


@exported(c_void_p, c_void_p, c_int, c_size_t)
def cuOccupancyMaxActiveBlocksPerMultiprocessor(out, function, threads, shared_bytes):
    _store(out, c_int, RESIDENT_BLOCKS)


@exported(c_void_p, *[c_uint] * 7, c_void_p, c_void_p, c_void_p)
def cuLaunchKernel(handle, *rest):
    *_, shared_bytes, _stream_handle, table, _extra = rest
    function = _handles[handle]
    if shared_bytes > function.shared_bytes:
        raise Refusal(INVALID_VALUE)
    args = [c_int64.from_address(each).value for each in (c_void_p * 3).from_address(table)]
    # Long enough for a service that does not wait to be found out.
    if _stream.empty():
        _stream.put(lambda: time.sleep(0.002))
    _stream.put(lambda: function.run(function.module, *args))


@exported(c_void_p, *[c_uint] * 7, c_void_p, c_void_p)
def cuLaunchCooperativeKernel(*args):
    cuLaunchKernel(*args, None)


@exported(c_void_p)
def cuStreamQuery(stream):
    return NOT_READY if _stream.unfinished_tasks else _state.fault


@exported(c_void_p, c_uint)
def cuEventCreate(out, flags):
    _new_handle(out, time=None)


@exported(c_void_p, c_void_p)
def cuEventRecord(handle, stream):
    event = _handles[handle]
    _stream.put(lambda: setattr(event, "time", time.perf_counter()))


@exported(c_void_p)
def cuEventQuery(event):
    return NOT_READY if _handles[event].time is None else 0


@exported(c_void_p, c_void_p, c_void_p)
def cuEventElapsedTime(out, start, end):
    if cuEventQuery(start) or cuEventQuery(end):
        raise Refusal(NOT_READY)
    _store(out, c_float, 1000 * (_handles[end].time - _handles[start].time))


@exported(c_void_p)
def cuEventDestroy(event):
    del _handles[event]
