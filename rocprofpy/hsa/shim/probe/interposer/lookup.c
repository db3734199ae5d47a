/* Hands our functions to programs that open a traced library themselves and look names up in the handle. */
#include <dlfcn.h>
#include <stddef.h>

#include "interposer.h"

typedef void *(*SymbolLookup)(void *, const char *);

static SymbolLookup find_dlsym(void) {
    static SymbolLookup found;
    if (!__atomic_load_n(&found, __ATOMIC_RELAXED))
        __atomic_store_n(&found, dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.2.5"), __ATOMIC_RELAXED);
    return found;
}

void *real_dlsym(void *handle, const char *name) { return find_dlsym()(handle, name); }

static void *find_ours(void *handle, const char *name) {
    void *original = NULL, *wrapper = wrapper_of(name, &original);
    void *found = real_dlsym(handle, name);
    /* We export names that this release may lack, and programs test for them. */
    if (wrapper && found == wrapper && !original) return real_dlsym(RTLD_NEXT, name);
    void *ours = wrapper ? (found == original ? wrapper : NULL) : roctx_function(name);
    return found && ours ? ours : found;
}

/* Not strstr: a sanitizer calls dlsym while its own strstr still leads nowhere. */
static bool contains(const char *text, const char *part) {
    for (; *text; text++)
        for (int i = 0; text[i] == part[i]; i++)
            if (!part[i + 1]) return true;
    return false;
}

/* Called from the assembly below. */
__attribute__((used)) static SymbolLookup choose_lookup(void *handle, const char *name) {
    void *original;
    bool may_be_ours = contains(name, "hip") || contains(name, "roctx") || contains(name, "ccl") ||
                       contains(name, "rocshmem");
    if (handle == RTLD_NEXT || !may_be_ours) return find_dlsym();
    return roctx_function(name) || wrapper_of(name, &original) ? find_ours : find_dlsym();
}

/* dlsym tells by its return address who is asking, so it must be jumped to and not called. */
__asm__(".text\n"
        ".globl dlsym\n"
        ".type dlsym, @function\n"
        "dlsym:\n"
        "    endbr64\n"
        "    push %rdi\n"
        "    push %rsi\n"
        "    push %rsi\n" /* aligns the stack */
        "    call choose_lookup\n"
        "    pop %rsi\n"
        "    pop %rsi\n"
        "    pop %rdi\n"
        "    jmp *%rax\n"
        ".size dlsym, . - dlsym\n");
