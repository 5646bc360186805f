/* A new constant, and which operator stands for it. */
#include "formats/mlir/writer.h"

typedef struct ConstantForm {
    const char *dialect, *op, *key;
} ConstantForm;

static const ConstantForm KNOWN_CONSTANTS[] = {
    {"arith", "arith.constant", "value"},
    {"llvm", "llvm.mlir.constant", "value"},
    {"stablehlo", "stablehlo.constant", "value"},
    {"chlo", "stablehlo.constant", "value"},
    {"mhlo", "mhlo.constant", "value"},
    {"tosa", "tosa.const", "values"},
    {"hw", "hw.constant", "value"},
    {"comb", "hw.constant", "value"},
    {"seq", "hw.constant", "value"},
    {"spirv", "spirv.Constant", "value"},
};

static bool is_shaped(const Type *type)
{
    return type->rank || type->spelling;
}

static ConstantForm form_like(MlirWriter *writer, const MlirOp *model)
{
    return (ConstantForm){"", arena_str(&writer->arena, model->name).data,
                          arena_str(&writer->arena, model->entries->key).data};
}

static bool is_of_type(const MlirConstant *model, const Type *type)
{
    return model->type->dtype == type->dtype && is_shaped(model->type) == is_shaped(type);
}

/* `toy.constant` is likely to hold other dtypes too, and `index.bool.constant` is not. */
static bool is_general(const MlirConstant *model, const Type *type)
{
    Str name = model->op->name;
    size_t start = mlir_dialect_of(name).length + 1;
    return !memchr(name.data + start, '.', name.length - start) && is_shaped(model->type) == is_shaped(type) &&
           model->type->dtype != DTYPE_INDEX && type->dtype != DTYPE_INDEX;
}

/* It has no operator if nothing says which the dialect has. */
static ConstantForm form_for_dialect(MlirWriter *writer, Str op, const Type *type)
{
    Str dialect = mlir_dialect_of(op);
    vec_each (model, &writer->file->constants)
        if (str_equal(mlir_dialect_of(model->op->name), dialect) &&
            (is_of_type(model, type) || is_general(model, type)))
            return form_like(writer, model->op);
    for (size_t i = 0; i < COUNT_OF(KNOWN_CONSTANTS); i++)
        if (str_is(dialect, KNOWN_CONSTANTS[i].dialect))
            return KNOWN_CONSTANTS[i];
    return (ConstantForm){0};
}

/* A copy keeps its own. Any other gets that of its reader's dialect, or else of the operator that it replaces, or else
 * one that the file has for the type. */
static ConstantForm choose_constant(MlirWriter *writer, NodeId constant)
{
    Graph *graph = writer->graph;
    const Type *type = graph_type(graph, constant);
    const MlirOp *replaced = graph_extra(graph, constant)->metadata;
    vec_each (model, &writer->file->constants)
        if (replaced && str_equal(model->op->name, replaced->name) && is_of_type(model, type))
            return form_like(writer, model->op);
    ConstantForm form = form_for_dialect(writer, graph->ops.ops.items[writer->readers[constant]].name, type);
    if (!form.op && replaced)
        form = form_for_dialect(writer, replaced->name, type);
    vec_each (model, &writer->file->constants)
        if (!form.op && is_of_type(model, type))
            form = form_like(writer, model->op);
    if (!form.op && dtype_class(type->dtype) == CLASS_UNSIGNED)
        mlir_refuse(writer, "nothing shows which operator a constant of `%s` has; let the rule build that",
                    dtype_name(type->dtype));
    return form.op ? form : KNOWN_CONSTANTS[0];
}

void mlir_write_constant(MlirWriter *writer, NodeId constant)
{
    Graph *graph = writer->graph;
    const Tensor *tensor = graph_constant(graph, constant);
    ConstantForm form = choose_constant(writer, constant);
    bool is_inside = mlir_is_property(writer, form.op, form.key);
    writer_printf(writer->out, "\"%s\"() %s{%s = ", form.op, is_inside ? "<" : "", form.key);
    if (is_shaped(graph_type(graph, constant))) {
        mlir_spell_dense(writer, tensor, "tensor");
    } else {
        mlir_spell_element(writer, tensor, 0);
        if (tensor->dtype != DTYPE_BOOL && tensor->dtype != dtype_integer(1, true)) {
            writer_text(writer->out, " : ");
            mlir_spell_dtype(writer, tensor->dtype);
        }
    }
    writer_text(writer->out, is_inside ? "}>" : "}");
}
