# Gives a lambda that gives the text of a program's last value, or nil. It defines no name.
timeout_seconds = 2
max_length = (1 << 20) + 1

statements = /ASGN|CDECL|\A(DEFN|DEFS|CLASS|MODULE|SCLASS|ALIAS|VALIAS|UNDEF|FOR|WHILE|UNTIL|POSTEXE)\z/
# What these return was printed already, or only says that they worked.
prints = %i[p pp puts print printf putc write syswrite write_nonblock display]
declares = %i[require require_relative load include extend using private public protected define_method
              attr_reader attr_writer attr_accessor alias_method at_exit trap describe sleep system]
logs = %i[debug info warn error fatal]
loops = /\A(each|each_\w+|reverse_each|times|upto|downto|step)\z/
folds = %i[each_with_object]

# Whether the last expression under `node` is there for its value. `methods` has the bodies of the
# program's own methods, since a call of one that ends in `p x` has printed its value too.
gives = lambda do |node, methods, within_method = false|
  next true unless RubyVM::AbstractSyntaxTree::Node === node

  parts = node.children
  all = ->(nodes) { nodes.all? { |part| gives.call(part, methods, within_method) } }
  name = parts.find { |part| Symbol === part }
  case node.type
  when :SCOPE, :BLOCK, :BEGIN, :RETURN, :AND, :OR then all.call(parts.last(1))
  when :IF, :UNLESS, :CASE, :CASE2, :CASE3, :WHEN, :IN, :RESBODY then all.call(parts.drop(1))
  when :RESCUE then all.call(parts)
  when :ENSURE then all.call(parts.first(1))
  when :ITER
    name = parts.first.children.find { |part| Symbol === part }
    (folds.include?(name) || !loops.match?(name.to_s)) && all.call(parts.first(1))
  when :CALL, :QCALL then !prints.include?(name) && !(logs.include?(name) && parts.last)
  when :FCALL, :VCALL
    next gives.call(methods.delete(name), methods, true) if methods.key?(name)

    !prints.include?(name) && !declares.include?(name)
  # A method may well end in `@total ||= sum`.
  else within_method || !statements.match?(node.type.to_s)
  end
end

ends_in_value = lambda do |text|
  # Parse quietly, as the code's warnings were printed when it was compiled.
  verbose, $VERBOSE = $VERBOSE, nil
  body = RubyVM::AbstractSyntaxTree.parse(text).children.last
  outermost = body.type == :BLOCK ? body.children.compact : [body]
  gives.call(body, outermost.select { |node| node.type == :DEFN }.to_h(&:children))
ensure
  $VERBOSE = verbose
end

mute = Module.new { define_method(:write) { |*texts| Thread.current[:runcode_muted] ? 0 : super(*texts) } }
mute_warnings = Module.new do
  define_method(:warn) { |text, **how| super(text, **how) unless Thread.current[:runcode_muted] }
end

# `inspect` may fail, print or never end, so it gets a muted thread and a time limit.
describe = lambda do |value|
  text = "#<#{Kernel.instance_method(:class).bind(value).call}>"
  [STDOUT, STDERR, $stdout, $stderr].each { |stream| stream.singleton_class.prepend(mute) unless stream.frozen? }
  Warning.singleton_class.prepend(mute_warnings)
  thread = Thread.new do
    Thread.current[:runcode_muted] = true
    # Shorten a huge value before inspecting it. Its text is still longer than the limit, so it
    # shows as cut.
    value = value[0, max_length] if String === value && value.size > max_length
    value = value.first(max_length / 3) if Array === value && value.size > max_length / 3
    text = value.inspect.to_str.byteslice(0, max_length)
  rescue Exception
    nil
  end
  thread.kill unless thread.join(timeout_seconds)
  text
end

lambda do |value, text|
  next if [NilClass, IO, Thread].any? { |kind| kind === value } || !ends_in_value.call(text)

  describe.call(value)
rescue StandardError, ScriptError, SystemStackError
  # The program succeeded, so a failure to show its value is not an error.
  nil
end
