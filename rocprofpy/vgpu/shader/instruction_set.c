#include "shader/instruction_set.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *word_in(const char *list, unsigned wanted) {
    for (unsigned number = 0; list && *list; list += strcspn(list, " "), list += strspn(list, " ")) {
        if (isdigit(*list)) number = strtoul(list, NULL, 16);
        else if (number++ == wanted) return list;
    }
    return NULL;
}

static const char *word_for(const InstructionSet *set, Encoding encoding, unsigned number) {
    const char *word = word_in(set->names[encoding], number);
    return word || !set->base ? word : word_for(set->base, encoding, number);
}

bool look_up_names(const InstructionSet *set, Encoding encoding, unsigned number, OpcodeNames *names) {
    const char *word = word_for(set, encoding, number);
    if (!word && encoding == BUFFER) word = word_for(set, FLAT, number);
    if (!word || *word == '-') return false;
    int length = strcspn(word, "= ");
    const char *behaviour = word[length] == '=' ? word + length + 1 : word;
    snprintf(names->shown, LONGEST_NAME, "%.*s", length, word);
    snprintf(names->behaviour, LONGEST_NAME, "%.*s", (int)strcspn(behaviour, " "), behaviour);
    return true;
}
