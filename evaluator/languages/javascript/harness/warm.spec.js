// Run once, so that the modules which jest and Babel load get into the code cache.
class Tally {
  #seen = new Map();

  add(...words) {
    for (const word of words) this.#seen.set(word, (this.#seen.get(word) ?? 0) + 1);
    return Object.fromEntries([...this.#seen]);
  }
}

describe('warm', () => {
  test('matchers', () => {
    expect(new Tally().add('a', 'a')).toEqual({ a: 2 });
    expect(() => expect([1]).toEqual([2])).toThrow();
    expect(() => expect('a').toBe('b')).toThrow('Expected');
    expect(() => expect(() => JSON.parse('')).toThrow('other')).toThrow();
  });
});
