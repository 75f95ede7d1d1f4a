# Answers a query about a session's variables. src/look.rs describes the query and the answer.
# It calls `inspect` only on Ruby's own simple types.
module RuncodeSession
  module Look
    MAX_TEXT = 200
    MAX_ITEMS = 20
    MAX_DEPTH = 3
    SIMPLE = %w[Integer Float Rational Complex Symbol NilClass TrueClass FalseClass Regexp Time Date DateTime].freeze
    Refusal = Class.new(StandardError)

    # The value of each caller's last expression, and the rows that were last sorted or filtered.
    @kept = {}
    @orders = {}

    class << self
      def answer(expression, text)
        query = text.split("\x1f", -1)
        @kept[query[1]] = TOPLEVEL_BINDING.eval(expression, "(expression)") unless expression.empty?
        found = begin
          records(query)
        rescue StandardError => error
          [["error", Refusal === error ? error.message : "it can't be shown: #{error.message}"]]
        end
        found.map { |record| "#{record.map { |field| clean(field) }.join("\x1f")}\x1e" }.join
      end

      private

      def clean(field)
        field.to_s.dup.force_encoding("UTF-8").scrub.tr("\x1e\x1f", "??")
      end

      # Calls a method as `owner` defines it, whatever the value's own class does.
      def plain(owner, name, value, *arguments)
        owner.instance_method(name).bind(value).call(*arguments)
      end

      def type_of(value)
        plain(Module, :to_s, plain(Kernel, :class, value))
      end

      def shortened(text)
        text.size > MAX_TEXT ? "#{clean(text[0, MAX_TEXT - 1])}…" : clean(text)
      end

      def size_of(value)
        owner = [Array, Hash, String].find { |kind| kind === value }
        owner ? plain(owner, :size, value) : ""
      end

      def variables
        main = TOPLEVEL_BINDING.receiver
        locals = TOPLEVEL_BINDING.local_variables.map { |name| [name, TOPLEVEL_BINDING.local_variable_get(name)] }
        constants = (Object.constants - INITIAL_NAMES).reject { |name| Object.autoload?(name) }
        constants = constants.map { |name| [name, Object.const_get(name)] }.reject { |_, value| Module === value }
        own = main.instance_variables.map { |name| [name, main.instance_variable_get(name)] }
        (locals + own + constants).sort_by(&:first)
      end

      # A value's parts, as pairs of a key and a value.
      def parts(value)
        case value
        when Binding then variables
        when Hash then plain(Hash, :each_pair, value)
        when Struct then plain(Struct, :each_pair, value)
        when Array then plain(Array, :each_index, value).lazy.map { |index| [index, plain(Array, :at, value, index)] }
        when Module then []
        else
          return parts(value.to_a) if type_of(value) == "Set"

          names = plain(Kernel, :instance_variables, value)
          names.map { |name| [name, plain(Kernel, :instance_variable_get, value, name)] }
        end
      end

      def preview(value, depth = 0)
        return plain(String, :slice, value, 0, MAX_TEXT).inspect if String === value
        return "<Integer of #{value.bit_length} bits>" if Integer === value && value.bit_length > 2000
        return shortened(value.inspect) if SIMPLE.include?(type_of(value))
        return plain(Module, :to_s, value) if Module === value
        return [value.begin, value.end].map { |it| preview(it, MAX_DEPTH) }.join(value.exclude_end? ? "..." : "..") if Range === value

        all, texts = parts(value), []
        all.first(depth < MAX_DEPTH ? MAX_ITEMS : 0).each do |key, item|
          texts << "#{"#{cell(key)}: " unless Array === value}#{preview(item, depth + 1)}"
          break if texts.sum(&:size) > MAX_TEXT
        end
        texts << "…" if texts.size < all.size
        inside = texts.join(", ")
        shortened(Array === value ? "[#{inside}]" : Hash === value ? "{#{inside}}" : "#<#{type_of(value)} #{inside}>")
      end

      def cell(value)
        return "" if NilClass === value

        String === value || Symbol === value || type_of(value) == "Date" ? shortened(value.to_s) : preview(value, 1)
      end

      def part(value, name)
        found = parts(value).find { |key, _| cell(key) == name }
        found ? found[1] : Kernel.raise(Refusal, "there is no `#{name}`")
      end

      def record?(value)
        Hash === value || Struct === value || Array === value
      end

      def table?(value)
        Array === value && !value.empty? && value.first(MAX_ITEMS).all? { |item| record?(item) }
      end

      def field(record, key)
        return plain(Hash, :fetch, record, key, nil) if Hash === record

        parts(record).find { |other, _| other == key }&.last
      end

      def column_named(keys, name)
        keys.find { |key| cell(key) == name } || Kernel.raise(Refusal, "there is no column `#{name}`")
      end

      def number?(value)
        Integer === value || Rational === value || (Float === value && !value.nan?)
      end

      def passes?(value, comparison, operand)
        return cell(value).downcase.include?(operand.downcase) if comparison == "~"
        return comparison == "!=" if NilClass === value

        number = number?(value) && Kernel.Float(operand, exception: false)
        number ? value.public_send(comparison, number) : cell(value).public_send(comparison, operand)
      end

      def order(table, keys, query)
        sort, descending, column, comparison, operand = query[6, 5]
        rows = table.each_index.to_a
        unless comparison.empty?
          searched = column.empty? ? keys : [column_named(keys, column)]
          rows.select! { |row| searched.any? { |key| passes?(field(table[row], key), comparison, operand) } }
        end
        return rows if sort.empty?

        key = column_named(keys, sort)
        missing, present = rows.partition { |row| NilClass === field(table[row], key) }
        sign = descending.empty? ? 1 : -1
        present.sort_by! do |row|
          value = field(table[row], key)
          number?(value) ? [0, value, sign * row] : [1, cell(value), sign * row]
        end
        (descending.empty? ? present : present.reverse) + missing
      end

      def about(value)
        Binding === value ? [] : [type_of(value), size_of(value), preview(value)]
      end

      def table_page(table, query)
        offset, limit, first_column, max_columns = query[2, 4].map(&:to_i)
        keys = table.first(1000).flat_map { |record| parts(record).map { |key, _| key }.to_a }.uniq
        @orders = { query[11] => order(table, keys, query) } unless @orders.key?(query[11])
        rows, shown = @orders[query[11]], keys[first_column, max_columns] || []
        body = (rows[offset, limit] || []).map { |row| [row, *shown.map { |key| cell(field(table[row], key)) }] }
        types = shown.map { |key| type_of(field(table[0], key)) }
        [["table", rows.size, keys.size, *about(table)], shown.map { |key| cell(key) }, types, *body]
      end

      def records(query)
        mode, slot, offset, limit = query[0], query[1], query[2].to_i, query[3].to_i
        value = query.drop(12).reduce(slot.empty? ? TOPLEVEL_BINDING : @kept[slot]) { |outer, name| part(outer, name) }
        return table_page(value, query) if mode == "auto" && table?(value)

        if mode == "members" && !(Binding === value)
          names = plain(Kernel, :public_methods, value) - Object.instance_methods
          return [["parts", names.size, 0], *(names.sort[offset, limit] || []).map { |name| [name, "method", "", "", ""] }]
        end
        all = parts(value)
        body = all.lazy.drop(offset).first(limit).map do |key, item|
          [cell(key), *about(item), table?(item) ? "table" : parts(item).size.zero? ? "" : "parts"]
        end
        [["parts", all.size, 0, *about(value)], *body]
      end
    end
  end
end
