#include "worker/llvm/bridge.h"

#include <clang/AST/ASTConsumer.h>
#include <clang/AST/Attr.h>
#include <clang/CodeGen/CodeGenAction.h>
#include <clang/Driver/CreateInvocationFromArgs.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendActions.h>
#include <clang/Frontend/MultiplexConsumer.h>
#include <clang/Frontend/TextDiagnosticPrinter.h>
#include <clang/Lex/Preprocessor.h>
#include <clang/Lex/PreprocessorOptions.h>
#include <lld/Common/Driver.h>
#include <llvm-c/Core.h>
#include <llvm/DebugInfo/DWARF/DWARFContext.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Intrinsics.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Operator.h>
#include <llvm/Object/ObjectFile.h>
#include <llvm/Support/VirtualFileSystem.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/ValueMapper.h>

extern "C" {
#include "worker/llvm/dependency_tracker.h"
}

LLD_HAS_DRIVER(elf)

using namespace llvm;

namespace
{

/* Failed lookups are dependencies too: a new file earlier on the include path changes the result.
 */
struct TrackingFileSystem : vfs::ProxyFileSystem {
	TrackingFileSystem() : ProxyFileSystem(vfs::getRealFileSystem())
	{
	}

	ErrorOr<vfs::Status> status(const Twine &path) override
	{
		deps_track_lookup(path.str().c_str());
		return ProxyFileSystem::status(path);
	}

	bool exists(const Twine &path) override
	{
		return bool(status(path));
	}

	ErrorOr<std::unique_ptr<vfs::File>> openFileForRead(const Twine &path) override
	{
		if (!deps_track_read(path.str().c_str()))
			return std::make_error_code(std::errc::invalid_argument);
		return ProxyFileSystem::openFileForRead(path);
	}
};

struct TimeMacroTracker : clang::PPCallbacks {
	void MacroExpands(const clang::Token &token, const clang::MacroDefinition &,
			  clang::SourceRange, const clang::MacroArgs *) override
	{
		StringRef name = token.getIdentifierInfo()->getName();

		if (name == "__DATE__" || name == "__TIME__" || name == "__TIMESTAMP__")
			deps_mark_uncacheable();
	}
};

template <class Action> struct TrackedAction : Action {
	using Action::Action;

	bool BeginSourceFileAction(clang::CompilerInstance &instance) override
	{
		instance.getPreprocessor().addPPCallbacks(std::make_unique<TimeMacroTracker>());
		return Action::BeginSourceFileAction(instance);
	}
};

/*
 * Under C99's rules, clang emits an `inline` function only for inlining. It would omit a kernel or
 * a `noinline` function, so these become ordinary definitions. Several modules may contain the
 * latter, so it is weak.
 */
struct InlineDefinitionKeeper : clang::ASTConsumer {
	bool HandleTopLevelDecl(clang::DeclGroupRef group) override
	{
		for (clang::Decl *declaration : group) {
			auto *function = dyn_cast<clang::FunctionDecl>(declaration);

			if (!function || !function->doesThisDeclarationHaveABody() ||
			    !(function->hasAttr<clang::NoInlineAttr>() ||
			      function->hasAttr<clang::DeviceKernelAttr>()))
				continue;
			clang::ASTContext &context = function->getASTContext();
			if (context.GetGVALinkageForFunction(function) !=
			    clang::GVA_AvailableExternally)
				continue;
			function->setInlineSpecified(false);
			if (!function->hasAttr<clang::DeviceKernelAttr>())
				function->addAttr(clang::WeakAttr::CreateImplicit(context));
		}
		return true;
	}
};

struct EmitAction : TrackedAction<clang::EmitLLVMOnlyAction> {
	using TrackedAction::TrackedAction;

	std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance &instance,
							      StringRef path) override
	{
		std::vector<std::unique_ptr<clang::ASTConsumer>> consumers;

		consumers.push_back(std::make_unique<InlineDefinitionKeeper>());
		consumers.push_back(TrackedAction::CreateASTConsumer(instance, path));
		return std::make_unique<clang::MultiplexConsumer>(std::move(consumers));
	}
};

bool execute_action(clang::CompilerInstance &instance, clang_job &job)
{
	if (instance.getFrontendOpts().ProgramAction == clang::frontend::PrintPreprocessedInput) {
		TrackedAction<clang::PrintPreprocessedAction> action;

		return instance.ExecuteAction(action);
	}
	if (!job.context) {
		TrackedAction<clang::SyntaxOnlyAction> action;

		return instance.ExecuteAction(action);
	}
	EmitAction action(unwrap(job.context));
	bool succeeded = instance.ExecuteAction(action);

	job.module = wrap(action.takeModule().release());
	return succeeded && job.module;
}

bool run_clang(clang_job &job, raw_ostream &log)
{
	clang::DiagnosticOptions driver_options;
	clang::TextDiagnosticPrinter driver_printer(log, driver_options);
	clang::CreateInvocationOptions options;

	/* An empty file system keeps the driver from finding configuration files and toolchains. */
	options.VFS = makeIntrusiveRefCnt<vfs::InMemoryFileSystem>();
	options.Diags = clang::CompilerInstance::createDiagnostics(*options.VFS, driver_options,
								   &driver_printer, false);
	std::shared_ptr invocation = clang::createInvocation({ job.argv, job.argc }, options);
	if (!invocation || options.Diags->hasErrorOccurred())
		return false;
	invocation->getFrontendOpts().DisableFree = false;
	invocation->getCodeGenOpts().DisableFree = false;
	invocation->getPreprocessorOpts().addRemappedFile(
		invocation->getFrontendOpts().Inputs[0].getFile(),
		MemoryBuffer::getMemBufferCopy({ job.source, job.source_size }).release());
	invocation->getPreprocessorOpts().addRemappedFile(
		job.header_path, MemoryBuffer::getMemBufferCopy(job.header).release());

	clang::CompilerInstance instance(invocation);

	instance.createVirtualFileSystem(makeIntrusiveRefCnt<TrackingFileSystem>());
	instance.createDiagnostics(
		new clang::TextDiagnosticPrinter(log, instance.getDiagnosticOpts()));
	instance.setVerboseOutputStream(log);
	return execute_action(instance, job);
}

struct TypeRemapper final : ValueMapTypeRemapper, ValueMaterializer {
	leaf_type_mapper *map_leaf;
	void *state;
	DenseMap<Type *, Type *> structs;

	Type *remapType(Type *type) override
	{
		auto *record = dyn_cast<StructType>(type);
		SmallVector<Type *> parts;

		if (isa<PointerType, TargetExtType>(type))
			return unwrap(map_leaf(wrap(type), state));
		if (Type *mapped = structs.lookup(type))
			return mapped;
		for (Type *part : type->subtypes())
			parts.push_back(remapType(part));
		if (equal(parts, type->subtypes()))
			return record ? structs[type] = type : type;
		if (record)
			return structs[type] = StructType::get(type->getContext(), parts,
							       record->isPacked());
		if (auto *function = dyn_cast<FunctionType>(type))
			return FunctionType::get(parts[0], ArrayRef(parts).drop_front(),
						 function->isVarArg());
		if (auto *vector = dyn_cast<VectorType>(type))
			return VectorType::get(parts[0], vector->getElementCount());
		return ArrayType::get(parts[0], type->getArrayNumElements());
	}

	/* A constant cast of null is invalid once both of its address spaces are the same. */
	Value *materialize(Value *value) override
	{
		auto *cast = dyn_cast<ConstantExpr>(value);

		if (!isa_and_present<AddrSpaceCastOperator>(cast) ||
		    !cast->getOperand(0)->isNullValue())
			return nullptr;
		return Constant::getNullValue(remapType(cast->getType()));
	}
};

void remap_function(Function &old, TypeRemapper &types, ValueMapper &mapper)
{
	auto *function = Function::Create(cast<FunctionType>(types.remapType(old.getValueType())),
					  old.getLinkage(), "", old.getParent());
	std::string name = old.getName().str();

	function->copyAttributesFrom(&old);
	function->copyMetadata(&old, 0);
	/* Unlike takeName(), setName() recognises an intrinsic. */
	old.setName("");
	function->setName(name);
	function->splice(function->end(), &old);
	for (auto [from, to] : zip(old.args(), function->args())) {
		from.mutateType(to.getType());
		from.replaceAllUsesWith(&to);
		to.takeName(&from);
		for (Attribute attribute : to.getAttributes())
			if (attribute.isTypeAttribute())
				to.addAttr(Attribute::get(
					old.getContext(), attribute.getKindAsEnum(),
					types.remapType(attribute.getValueAsType())));
	}
	old.replaceAllUsesWith(function);
	for (Instruction &instruction : instructions(function))
		mapper.remapInstruction(instruction);
	for (Instruction &instruction : make_early_inc_range(instructions(function)))
		if (auto *conversion = dyn_cast<AddrSpaceCastInst>(&instruction);
		    conversion && conversion->getType() ==
					  unwrap(LLVMGetOperand(wrap(conversion), 0))->getType()) {
			instruction.replaceAllUsesWith(unwrap(LLVMGetOperand(wrap(conversion), 0)));
			instruction.eraseFromParent();
		}
}

/* Declares each global in `module` on first use, and queues it for its definition. */
struct GlobalImporter final : ValueMaterializer {
	Module *module;
	std::vector<GlobalObject *> queue;

	Value *materialize(Value *value) override
	{
		if (auto *old = dyn_cast<Function>(value)) {
			auto *function = Function::Create(old->getFunctionType(), old->getLinkage(),
							  old->getName(), module);

			function->copyAttributesFrom(old);
			queue.push_back(old);
			return function;
		}
		auto *old = dyn_cast<GlobalVariable>(value);
		if (!old)
			return nullptr;
		auto *variable = new GlobalVariable(
			*module, old->getValueType(), old->isConstant(), old->getLinkage(), nullptr,
			old->getName(), nullptr, old->getThreadLocalMode(), old->getAddressSpace());

		variable->copyAttributesFrom(old);
		queue.push_back(old);
		return variable;
	}

	void import_definition(GlobalObject *old, ValueToValueMapTy &values)
	{
		SmallVector<ReturnInst *> returns;

		if (auto *variable = dyn_cast<GlobalVariable>(old)) {
			Constant *initializer = MapValue(variable->getInitializer(), values,
							 RF_None, nullptr, this);

			cast<GlobalVariable>(values[old])->setInitializer(initializer);
			return;
		}
		auto *function = cast<Function>(values[old]);
		for (auto [from, to] : zip(cast<Function>(old)->args(), function->args())) {
			to.setName(from.getName());
			values[&from] = &to;
		}
		CloneFunctionInto(function, cast<Function>(old), values,
				  CloneFunctionChangeType::ClonedModule, returns, "", nullptr,
				  nullptr, this);
	}
};

} // namespace

bool bridge_run_clang(clang_job *job)
{
	std::string text;
	raw_string_ostream log(text);
	bool succeeded = run_clang(*job, log);

	job->log = strdup(text.c_str());
	return succeeded;
}

bool bridge_run_lld(const char *const *argv, size_t argc)
{
	return !lld::lldMain({ const_cast<const char **>(argv), argc }, errs(), errs(),
			     { { lld::Gnu, &lld::elf::link } })
			.retCode;
}

LLVMMetadataRef bridge_create_distinct_node(LLVMContextRef context, LLVMMetadataRef *operands,
					    size_t count)
{
	return wrap(MDNode::getDistinct(*unwrap(context), { unwrap(operands), count }));
}

void bridge_visit_line_table(const char *data, size_t data_size, uint64_t address, uint64_t size,
			     line_visitor *visit, void *state)
{
	auto file = object::ObjectFile::createObjectFile({ StringRef(data, data_size), "" });

	if (!file)
		return logAllUnhandledErrors(file.takeError(), errs(), "warning: ");
	auto dwarf = DWARFContext::create(**file);

	for (const object::SectionRef &section : (*file)->sections())
		if (section.isText())
			for (const auto &[row_address, row] : dwarf->getLineInfoForAddressRange(
				     { address, section.getIndex() }, size,
				     DILineInfoSpecifier::FileLineInfoKind::AbsoluteFilePath))
				if (row.Line)
					visit(state, row_address, row.FileName.c_str(), row.Line);
}

void bridge_remap_types(LLVMModuleRef module_ref, leaf_type_mapper *map_leaf, void *state)
{
	Module &module = *unwrap(module_ref);
	auto variables = to_vector(make_pointer_range(module.globals()));
	auto functions = to_vector(make_pointer_range(module.functions()));
	ValueToValueMapTy values;
	TypeRemapper types;
	ValueMapper mapper(values, RF_IgnoreMissingLocals | RF_NoModuleLevelChanges, &types,
			   &types);

	types.map_leaf = map_leaf;
	types.state = state;
	for (GlobalVariable *old : variables) {
		auto *variable = new GlobalVariable(
			module, types.remapType(old->getValueType()), old->isConstant(),
			old->getLinkage(), nullptr, "", nullptr, old->getThreadLocalMode(),
			types.remapType(old->getType())->getPointerAddressSpace());

		variable->copyAttributesFrom(old);
		variable->copyMetadata(old, 0);
		variable->takeName(old);
		values[old] = variable;
	}
	for (GlobalVariable *old : variables)
		if (old->hasInitializer()) {
			Constant *initializer = mapper.mapConstant(*old->getInitializer());

			cast<GlobalVariable>(values[old])->setInitializer(initializer);
			old->setInitializer(nullptr);
		}
	for (Function *old : functions)
		remap_function(*old, types, mapper);
	values.clear();
	for (Function *old : functions)
		old->eraseFromParent();
	for (GlobalVariable *old : variables)
		old->eraseFromParent();
	for (Function &function : make_early_inc_range(module))
		if (std::optional renamed = Intrinsic::remangleIntrinsicFunction(&function)) {
			function.replaceAllUsesWith(*renamed);
			function.eraseFromParent();
		}
}

LLVMModuleRef bridge_extract_function(LLVMValueRef function)
{
	Module &source = *unwrap<Function>(function)->getParent();
	ValueToValueMapTy values;
	GlobalImporter importer;

	importer.module = new Module("", source.getContext());
	importer.module->setTargetTriple(source.getTargetTriple());
	importer.module->setDataLayout(source.getDataLayout());
	for (NamedMDNode &list : source.named_metadata())
		for (MDNode *node : list.operands())
			if (!node->getNumOperands() ||
			    !mdconst::dyn_extract_or_null<GlobalValue>(node->getOperand(0)))
				importer.module->getOrInsertNamedMetadata(list.getName())
					->addOperand(MapMetadata(node, values, RF_None, nullptr,
								 &importer));
	MapValue(unwrap(function), values, RF_None, nullptr, &importer);
	for (size_t i = 0; i < importer.queue.size(); i++)
		if (!importer.queue[i]->isDeclaration())
			importer.import_definition(importer.queue[i], values);
	return wrap(importer.module);
}
