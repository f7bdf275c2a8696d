# page.c embeds these files, which the compiler's own list of dependencies does not show.

$(BUILD)/obj/stages/cli/page/page.o: $(wildcard $(addprefix stages/cli/page/*.,html css js))
