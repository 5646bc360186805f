" Vim syntax file for regraft's rule files and graph text.

if exists("b:current_syntax")
  finish
endif

syntax case match
syntax iskeyword @,48-57,_,192-255

syntax match regraftSymbol "[=!<>]=\|\.\.\.\?\|[-+*/%<>=@|~?]"
syntax match regraftArrow "<=>\|[=-]>"
syntax match regraftNumber "\<\%(0[xX]\x\+\|\d\+\%(\.\d\+\)\?\%([eE][+-]\?\d\+\)\?\)\>"
syntax match regraftOperator "\<[[:upper:]]\k*"
syntax match regraftOperator "\<\k\+\%(\.\k\+\)*::\k\+"
syntax match regraftDynamic "\^[[:keyword:]$.-]\+"
syntax match regraftDynamic "\$\k\+"
syntax match regraftKey "\<\k\+\ze=[=>]\@!"

syntax keyword regraftDeclaration import test
syntax keyword regraftDeclaration use nextgroup=regraftDomain,regraftStrict skipwhite
syntax keyword regraftDeclaration option fn pattern rule pass pipeline nextgroup=regraftName skipwhite
syntax match regraftName "\k\+" contained
syntax match regraftDomain "\k\+\%(\.\k\+\)*" contained
syntax match regraftStrict "\<strict\>" contained

syntax keyword regraftKeyword graph return let const if then else for
syntax keyword regraftLogic in is and or not
syntax keyword regraftConstant true false none inf nan
syntax keyword regraftType bool string i8 i16 i32 i64 u8 u16 u32 u64 int2 int4 uint2 uint4 f16 f32 f64
syntax keyword regraftType bf16 complex64 complex128 f8e4m3fn f8e4m3fnuz f8e5m2 f8e5m2fnuz f8e8m0
syntax keyword regraftType f6e2m3 f6e3m2 f4e2m1
syntax keyword regraftSpecial self unchanged _

" These are ordinary names anywhere else.
syntax match regraftDeclaration "\<op\ze\s\+\%([[:upper:]`]\|\%(\k\|\.\)\+::\)"
syntax match regraftDeclaration "^\s*\zsintended\ze\s\+\%(\k\|`\)"
syntax match regraftDeclaration "^\s*\zstype\ze\s\+\k\+\s*[,=]"
syntax match regraftDeclaration "^\s*\zsaxiom\ze\s\+\k\+\s*:" nextgroup=regraftName skipwhite
syntax match regraftDeclaration "^\s*\zsanalysis\ze\s\+\k\+\s*(" nextgroup=regraftName skipwhite
syntax match regraftKeyword "\%(^\|{\)\@1<=\s*\zscase\ze\s\+[[:keyword:]`$]"
syntax match regraftKeyword "\<tune\ze\s\+\["
syntax match regraftKeyword "\<repeat\ze\s*{"
syntax match regraftType "\<[iu]\%([1-9]\|[1-5]\d\|6[0-4]\)\>"
syntax match regraftFlag "\<\%(commutative\|associative\|impure\|effect\|nofold\|marker\|branch\|returns\|isolated\|addressed\)\>[],()=]\@!"
syntax match regraftCall "\<\l\k*\ze\s*(" transparent contains=regraftBuiltin
syntax keyword regraftBuiltin contained arguments is_signed_integer next_effect opaque previous_effect sign_bit type_of
syntax keyword regraftBuiltin contained abs all any bit_and bit_not bit_or bit_xor bits captures ceil chain close
syntax keyword regraftBuiltin contained count_ones dtype ends_with error eval feeds first_holding first_input_shaped
syntax keyword regraftBuiltin contained first_input_with float floor graph_inputs graph_outputs group_of holds index_of
syntax keyword regraftBuiltin contained inline input_at inputs int is_finite is_float is_impossible is_integer is_output
syntax keyword regraftBuiltin contained is_pure is_supported known leading_zeros len likely_equal log2 mask max min name
syntax keyword regraftBuiltin contained node_name nodes normal operator opset output_index outputs parent poison pow
syntax keyword regraftBuiltin contained product range rank reversed rotate_left rotate_right round shape shl shr signed
syntax keyword regraftBuiltin contained single_use size sorted spine sqrt starts_with sum symbol tensor trailing_zeros
syntax keyword regraftBuiltin contained undefined uniform users uses value wrap zip

syntax match regraftOperator "\%(use\s\)\@4<!\<\l\k*\%(\.\h\k*\)\+\%(::\k\+\)\?"

syntax match regraftBadEscape "\\." contained
syntax match regraftEscape "\\\%([nrt\\"`]\|x\x\x\)" contained
syntax region regraftString start=+"+ end=+"\|$+ contains=regraftEscape,regraftBadEscape
syntax region regraftQuoted start=+%"+ end=+"\|$+ contains=regraftEscape,regraftBadEscape
syntax region regraftOperator start=+`+ end=+`\|$+ contains=regraftEscape,regraftBadEscape
syntax match regraftComment "#.*" contains=regraftTodo,@Spell
syntax keyword regraftTodo contained TODO FIXME

highlight default link regraftArrow Statement
highlight default link regraftBadEscape Error
highlight default link regraftBuiltin Function
highlight default link regraftComment Comment
highlight default link regraftConstant Constant
highlight default link regraftDeclaration Keyword
highlight default link regraftDomain Include
highlight default link regraftDynamic Type
highlight default link regraftEscape SpecialChar
highlight default link regraftFlag StorageClass
highlight default link regraftKey PreProc
highlight default link regraftKeyword Keyword
highlight default link regraftLogic Operator
highlight default link regraftName Function
highlight default link regraftNumber Number
highlight default link regraftOperator Type
highlight default link regraftQuoted Identifier
highlight default link regraftSpecial Special
highlight default link regraftStrict Keyword
highlight default link regraftString String
highlight default link regraftSymbol Operator
highlight default link regraftTodo Todo
highlight default link regraftType Constant

let b:current_syntax = "regraft"
