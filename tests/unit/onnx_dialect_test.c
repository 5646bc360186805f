/* Named operands, defaults, purity and building, across opsets. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "dialects/onnx/onnx.h"
#include "graph/operand.h"

#define LIST(...) val_list((Val[]){__VA_ARGS__}, sizeof((Val[]){__VA_ARGS__}) / sizeof(Val))
#define INTS(...) ints((int64_t[]){__VA_ARGS__}, sizeof((int64_t[]){__VA_ARGS__}) / sizeof(int64_t))
#define ATTRS(...) ((Val){VAL_ATTRS, sizeof((Attr[]){__VA_ARGS__}) / sizeof(Attr), .attrs = (Attr[]){__VA_ARGS__}})
#define SET(key, given)                 \
    {                                   \
        .name = (key), .value = (given) \
    }
#define INPUT(dtype, ...) input(dtype, sizeof((Dim[]){__VA_ARGS__}) / sizeof(Dim), (Dim[]){__VA_ARGS__})

static Heap heap;
static Graph *graph;
static const char *why;

static void at_opset(int64_t version)
{
    graph = graph_new(&heap, NULL);
    graph_set_dialect(graph, &onnx_dialect);
    graph_set_domain(graph, str_of(""), version);
    graph_add_region(graph, REGION_MAIN, MAIN_REGION);
}

static int close_heap(void **state)
{
    (void)state;
    heap_close(&heap);
    heap = (Heap){0};
    return 0;
}

static Val ints(const int64_t *numbers, size_t count)
{
    Val *items = arena_new(&graph->arena, Val, count);
    for (size_t i = 0; i < count; i++)
        items[i] = val_int(numbers[i]);
    return val_list(items, count);
}

static Val text(const char *string)
{
    return val_string(str_of(string));
}

static Val input(DType dtype, int32_t rank, const Dim *dims)
{
    NodeId node = graph_add_input(graph, MAIN_REGION);
    graph_set_type(graph, node, type_tensor(&graph->arena, dtype, rank, dims));
    return val_node(node);
}

static Val constant(DType dtype, Val value)
{
    return val_node(operand_to_node(graph, value, dtype));
}

static NodeId build(const char *op, Val inputs, Val attrs)
{
    NodeSpec spec = {
        graph_intern_op(graph, str_of(op)), inputs.items, inputs.count, attrs.attrs, attrs.count, .lenient = false};
    why = "";
    return onnx_dialect.build(graph, &graph->arena, &spec, &why);
}

static void assert_refused(NodeId node, const char *reason)
{
    assert_int_equal(node, NO_NODE);
    if (!strstr(why, reason))
        fail_msg("refused because %s", why);
}

static Operand operand(NodeId node, const char *key)
{
    if (!node)
        fail_msg("refused because %s", why);
    return operand_get(graph, &graph->arena, node, key);
}

static bool reads(NodeId node, const char *key, Val expected)
{
    return val_same(operand(node, key).value, expected);
}

static const Tensor *tensor_at(NodeId node, uint32_t index)
{
    assert_int_not_equal(node, NO_NODE);
    const Tensor *tensor = graph_constant(graph, graph_operand(graph, node, index));
    assert_non_null(tensor);
    return tensor;
}

static void operators_are_described_over_all_versions(void **state)
{
    (void)state;
    Op slice = {.name = str_of("Slice")}, typo = {.name = str_of("Slic")}, sum = {.name = str_of("Sum")};
    assert_true(onnx_dialect.describe(&onnx_dialect, &slice) && onnx_dialect.describe(&onnx_dialect, &sum));
    assert_false(onnx_dialect.describe(&onnx_dialect, &typo));
    assert_true(slice.min_inputs == 1 && slice.max_inputs == 5 && sum.max_inputs == ANY_COUNT);
    assert_true(sum.flags & OP_COMMUTATIVE && !(slice.flags & OP_COMMUTATIVE));
    Suggestion operand_name = {.wrong = str_of("step")}, op_name = {.wrong = typo.name};
    assert_true(onnx_dialect.has_operand(&slice, "steps", &operand_name));
    assert_false(onnx_dialect.has_operand(&slice, "step", &operand_name));
    onnx_dialect.suggest_op(&onnx_dialect, &op_name);
    assert_true(str_is(operand_name.best, "steps") && str_is(op_name.best, "Slice"));
}

static void an_operand_is_an_attribute_or_an_input(void **state)
{
    (void)state;
    for (int opset = 11; opset <= 13; opset += 2) {
        at_opset(opset);
        Val x = INPUT(DTYPE_F32, 2, 3);
        NodeId forms[] = {build("Unsqueeze", LIST(x), ATTRS(SET("axes", INTS(-1)))),
                          build("Unsqueeze", LIST(x), ATTRS(SET("axes", val_int(-1)))),
                          build("Unsqueeze", LIST(x, constant(DTYPE_I64, INTS(-1))), NONE)};
        for (size_t i = 0; i < COUNT_OF(forms); i++) {
            Operand axes = operand(forms[i], "axes");
            assert_true(val_same(axes.value, INTS(-1)) && axes.is_axis && axes.axis_rank == 3);
            assert_int_equal(axes.input, opset == 11 ? 0 : 2);
            assert_int_equal(graph_arity(graph, forms[i]), opset == 11 ? 1 : 2);
        }
        NodeId computed = build("Unsqueeze", LIST(x, INPUT(DTYPE_I64, 1)), NONE);
        if (opset == 11)
            assert_refused(computed, "must be a constant");
        else
            assert_int_equal(operand(computed, "axes").value.kind, VAL_UNKNOWN);
    }
}

static void an_operand_answers_to_both_its_names(void **state)
{
    (void)state;
    for (int opset = 9; opset <= 18; opset += 9) {
        at_opset(opset);
        Val x = INPUT(DTYPE_F32, 4);
        NodeId pad = build("Pad", LIST(x), ATTRS(SET("pads", INTS(1, 1)), SET("value", val_float(0.2))));
        assert_true(reads(pad, "value", val_float(0.2)) && reads(pad, "constant_value", val_float(0.2)));
        assert_true(reads(pad, "axes", INTS(0)));
        NodeId top = build("TopK", LIST(x), ATTRS(SET("k", val_int(2))));
        assert_true(reads(top, "k", val_int(2)) && reads(top, "K", val_int(2)) && reads(top, "largest", val_int(1)));
        assert_int_equal(graph_output_count(graph, top), 2);
        assert_true(opset == 9 || tensor_at(top, 1)->rank == 1);
    }
}

static void defaults_are_those_of_the_opset(void **state)
{
    (void)state;
    at_opset(10);
    Val x = INPUT(DTYPE_F32, 1, 2, 8, 8);
    assert_true(reads(build("Softmax", LIST(x), NONE), "axis", val_int(1)));
    assert_true(reads(build("Clip", LIST(x), NONE), "min", NONE));
    assert_true(reads(build("Shape", LIST(x), NONE), "start", val_int(0)));
    assert_true(reads(build("Resize", LIST(x, INPUT(DTYPE_F32, 4)), NONE), "coordinate_transformation_mode", NONE));
    at_opset(13);
    x = INPUT(DTYPE_F32, 1, 2, 8, 8);
    NodeId softmax = build("Softmax", LIST(x), NONE);
    assert_true(reads(softmax, "axis", val_int(-1)));
    assert_true(operand_at_default(graph, &graph->arena, softmax, &(Attr)SET("axis", val_int(3))));
    assert_false(operand_at_default(graph, &graph->arena, softmax, &(Attr)SET("axis", val_int(2))));
}

static void defaults_are_computed(void **state)
{
    (void)state;
    at_opset(13);
    Val x = INPUT(DTYPE_F32, 1, 2, 8, 8), w = INPUT(DTYPE_F32, 4, 2, 3, 5);
    NodeId conv = build("Conv", LIST(x, w), NONE);
    assert_true(reads(conv, "kernel_shape", INTS(3, 5)) && reads(conv, "dilations", INTS(1, 1)));
    assert_true(reads(conv, "pads", INTS(0, 0, 0, 0)));
    NodeId same = build("Conv", LIST(x, w), ATTRS(SET("auto_pad", text("SAME_UPPER"))));
    assert_int_equal(operand(same, "pads").value.kind, VAL_UNKNOWN);
    assert_true(reads(build("Transpose", LIST(x), NONE), "perm", INTS(3, 2, 1, 0)));
    NodeId unranked = build("Transpose", LIST(input(DTYPE_F32, RANK_UNKNOWN, NULL)), NONE);
    assert_int_equal(operand(unranked, "perm").value.kind, VAL_UNKNOWN);
    NodeId slice = build("Slice", LIST(x, INPUT(DTYPE_I64, 2), INPUT(DTYPE_I64, 2)), NONE);
    assert_true(reads(slice, "axes", INTS(0, 1)) && reads(slice, "steps", INTS(1, 1)));
}

static void what_an_opset_lacks_is_dropped_only_at_its_default(void **state)
{
    (void)state;
    at_opset(9);
    Val x = INPUT(DTYPE_F32, 4, 4);
    NodeId reshape = build("Reshape", LIST(x, INTS(16)), ATTRS(SET("allowzero", val_int(0))));
    assert_true(reshape && !graph_attr(graph, reshape, "allowzero"));
    assert_refused(build("Reshape", LIST(x, INTS(16)), ATTRS(SET("allowzero", val_int(1)))), "no `allowzero`");
    NodeId slice = build("Slice", LIST(x, INTS(0), INTS(2), INTS(-1), INTS(1)), NONE);
    assert_true(reads(slice, "axes", INTS(1)) && graph_arity(graph, slice) == 1);
    assert_refused(build("Slice", LIST(x, INTS(0), INTS(2), INTS(0), INTS(2)), NONE), "no `steps`");
    assert_refused(build("Gelu", LIST(x), NONE), "no `Gelu`");
    assert_refused(build("com.acme::Gelu", LIST(x), NONE), "does not import");
    Val unranked = input(DTYPE_F32, RANK_UNKNOWN, NULL);
    assert_refused(build("Squeeze", LIST(unranked), ATTRS(SET("axes", INTS(-1)))), "negative axes");
    at_opset(1000);
    assert_refused(build("Relu", LIST(INPUT(DTYPE_F32, 1)), NONE), "no `Relu`");
}

static void a_literal_takes_the_required_dtype(void **state)
{
    (void)state;
    at_opset(18);
    Val half = INPUT(DTYPE_F16, 4), whole = INPUT(DTYPE_I32, 4);
    assert_int_equal(tensor_at(build("Mul", LIST(val_int(2), half), NONE), 0)->dtype, DTYPE_F16);
    assert_int_equal(tensor_at(build("Pow", LIST(half, val_int(2)), NONE), 1)->dtype, DTYPE_F16);
    assert_int_equal(tensor_at(build("Gather", LIST(half, val_int(0)), NONE), 1)->dtype, DTYPE_I64);
    assert_int_equal(tensor_at(build("Gather", LIST(half, val_int(0)), NONE), 1)->rank, 0);
    assert_int_equal(tensor_at(build("Reshape", LIST(half, val_int(-1)), NONE), 1)->rank, 1);
    assert_int_equal(tensor_at(build("Slice", LIST(half, whole, INTS(1, 1, 1, 1)), NONE), 2)->dtype, DTYPE_I32);
    assert_int_equal(tensor_at(build("Clip", LIST(half), ATTRS(SET("max", val_int(6)))), 2)->dtype, DTYPE_F16);
    assert_refused(build("Mul", LIST(whole, val_float(0.5)), NONE), "no i32 tensor");
    assert_refused(build("Mul", LIST(INPUT(DTYPE_UNKNOWN, 4), val_int(2)), NONE), "not known");
    NodeId made = build("Constant", NONE, ATTRS(SET("value_floats", INTS(1, 2))));
    assert_int_equal(graph_constant(graph, made)->dtype, DTYPE_F32);
}

static void invalid_nodes_are_refused(void **state)
{
    (void)state;
    at_opset(11);
    Val x = INPUT(DTYPE_F32, 4), n = INPUT(DTYPE_I64, 4);
    assert_refused(build("Relu", LIST(n), NONE), "cannot be i64");
    assert_refused(build("Add", LIST(x, n), NONE), "cannot mix");
    assert_refused(build("Add", LIST(x), NONE), "needs `B`");
    assert_refused(build("Relu", LIST(x, x), NONE), "2 inputs");
    assert_refused(build("Concat", LIST(x, x), NONE), "needs `axis`");
    assert_refused(build("Concat", LIST(x, x), ATTRS(SET("axis", UNKNOWN))), "not known");
    assert_refused(build("Cast", LIST(x), ATTRS(SET("to", val_dtype(DTYPE_BF16)))), "cannot be bf16");
    assert_refused(build("Pad", LIST(x, INTS(1, 1)), ATTRS(SET("mode", text("wrap")))), "wrap");
    assert_int_equal(operand(build("Cast", LIST(x), ATTRS(SET("to", val_int(7)))), "to").value.kind, VAL_DTYPE);
    at_opset(7);
    assert_refused(build("Max", LIST(INPUT(DTYPE_F32, 4), val_int(0)), NONE), "does not broadcast");
}

static void a_split_knows_its_outputs(void **state)
{
    (void)state;
    for (int opset = 11; opset <= 18; opset += 7) {
        at_opset(opset);
        Val x = INPUT(DTYPE_F32, 6);
        NodeId equal = build("Split", LIST(x), ATTRS(SET("num_outputs", val_int(3))));
        assert_true(reads(equal, "num_outputs", val_int(3)) && graph_output_count(graph, equal) == 3);
        assert_int_equal(graph_attr(graph, equal, "num_outputs") != NULL, opset == 18);
        NodeId sized = build("Split", LIST(x), ATTRS(SET("split", INTS(2, 4))));
        assert_true(reads(sized, "num_outputs", NONE) && graph_output_count(graph, sized) == 2);
        assert_int_equal(build("Split", LIST(x), ATTRS(SET("num_outputs", val_int(4)))) != NO_NODE, opset == 18);
    }
}

static void training_and_chance_are_impure(void **state)
{
    (void)state;
    at_opset(15);
    graph_set_domain(graph, str_of("com.acme"), 1);
    Val x = INPUT(DTYPE_F32, 1, 2), c = INPUT(DTYPE_F32, 2);
    assert_true(graph_is_pure(graph, build("Dropout", LIST(x, NONE, val_bool(false)), NONE)));
    assert_false(graph_is_pure(graph, build("Dropout", LIST(x, NONE, val_bool(true)), NONE)));
    assert_false(graph_is_pure(graph, build("Dropout", LIST(x, NONE, input(DTYPE_BOOL, 0, NULL)), NONE)));
    Val normalised = LIST(x, c, c, c, c);
    NodeId training = build("BatchNormalization", normalised, ATTRS(SET("training_mode", val_int(1))));
    assert_false(graph_is_pure(graph, training));
    assert_false(graph_is_pure(graph, build("RandomUniformLike", LIST(x), NONE)));
    assert_false(graph_is_pure(graph, build("com.acme::Anything", LIST(x), NONE)));
    NodeId inference = build("BatchNormalization", normalised, NONE);
    assert_true(inference && graph_is_pure(graph, inference));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(operators_are_described_over_all_versions),
        cmocka_unit_test(an_operand_is_an_attribute_or_an_input),
        cmocka_unit_test(an_operand_answers_to_both_its_names),
        cmocka_unit_test(defaults_are_those_of_the_opset),
        cmocka_unit_test(defaults_are_computed),
        cmocka_unit_test(what_an_opset_lacks_is_dropped_only_at_its_default),
        cmocka_unit_test(a_literal_takes_the_required_dtype),
        cmocka_unit_test(invalid_nodes_are_refused),
        cmocka_unit_test(a_split_knows_its_outputs),
        cmocka_unit_test(training_and_chance_are_impure),
    };
    return cmocka_run_group_tests(tests, NULL, close_heap);
}
