/* Has the program's interpreter run the controller's script that labels Triton's kernels.
 *
 * Code is loaded under the runtime's locks, where no Python may run. So the interpreter is asked to call us
 * back, which its main thread does between two instructions. All of these are in its stable ABI. */
#include <stdlib.h>

#include "probe.h"

#define AS_A_MODULE 257 /* Py_file_input */
#define WEAK __attribute__((weak))

WEAK int Py_IsInitialized(void);
WEAK int Py_AddPendingCall(int (*function)(void *), void *argument);
WEAK void *PyImport_GetModuleDict(void);
WEAK void *PyEval_GetBuiltins(void);
WEAK void *PyDict_GetItemString(void *dictionary, const char *key);
WEAK void *Py_BuildValue(const char *format, ...);
WEAK void *Py_CompileString(const char *source, const char *file, int start);
WEAK void *PyEval_EvalCode(void *code, void *globals, void *locals);
WEAK void Py_DecRef(void *object);
WEAK int PyErr_ExceptionMatches(void *kind);
WEAK void PyErr_Clear(void);
WEAK extern void *PyExc_Exception;

/* Lets out only what is meant for the program, such as a KeyboardInterrupt. */
static int run_script(const char *source) {
    void *globals = Py_BuildValue("{sOsssy}", "__builtins__", PyEval_GetBuiltins(), "__name__", "__probe__",
                                  "FOLDER", probe.settings.folder);
    void *code = globals ? Py_CompileString(source, "<rocprofpy's labels for Triton>", AS_A_MODULE) : NULL;
    void *result = code ? PyEval_EvalCode(code, globals, globals) : NULL;
    Py_DecRef(result);
    Py_DecRef(code);
    Py_DecRef(globals);
    if (!result && !PyErr_ExceptionMatches(PyExc_Exception)) return -1;
    PyErr_Clear();
    return 0;
}

static int look_for_triton(void *unused) {
    (void)unused;
    bool has_detached = probe.is_attachable && !probe.recording;
    if (has_detached || !PyDict_GetItemString(PyImport_GetModuleDict(), "triton.compiler.compiler")) {
        __atomic_store_n(&probe.looks_for_triton, false, __ATOMIC_RELAXED);
        return 0;
    }
    size_t size;
    char *source = ask(ASK_TRITON_SCRIPT, 0, NULL, 0, &size);
    if (source) source[size] = '\0';
    int status = size ? run_script(source) : 0;
    free(source);
    return status;
}

void triton_note_load(void) {
    if (Py_IsInitialized && Py_IsInitialized() &&
        !__atomic_exchange_n(&probe.looks_for_triton, true, __ATOMIC_RELAXED) &&
        Py_AddPendingCall(look_for_triton, NULL))
        __atomic_store_n(&probe.looks_for_triton, false, __ATOMIC_RELAXED);
}

/* Each attachment has a capture of its own. */
void triton_look_again(void) {
    __atomic_store_n(&probe.looks_for_triton, false, __ATOMIC_RELAXED);
    triton_note_load();
}
