import { z } from "zod";
import type { PlanStep } from "../../fusion/model/agent-state.ts";
import { defineTool } from "./tool.ts";

// Every request of the lead's pays for these declarations, so limits are checked here and not stated in them.

const MOST_STEPS = 100;
const MOST_CHOICES = 10;

export const todo = defineTool({
  name: "todo",
  description: "In long work, show your whole to-do list. done: count of finished steps.",
  args: z.object({ steps: z.array(z.string()), done: z.number().optional() }),
  plan({ steps: texts, done = 0 }) {
    if (texts.length === 0 || texts.length > MOST_STEPS) throw new Error(`Give 1 to ${MOST_STEPS} steps.`);
    if (!Number.isInteger(done) || done < 0 || done > texts.length)
      throw new Error(`done must be a whole number from 0 to ${texts.length}.`);
    const steps = texts.map(
      (text, index): PlanStep => ({
        text,
        status: index < done ? "completed" : index === done ? "in_progress" : "pending",
      }),
    );
    return {
      title: `To-do list: ${done} of ${steps.length} done`,
      kind: "think",
      free: true,
      run: (_signal, act) => act("_fusion/todo", { steps }).then(() => ({ text: "Shown.", shown: null })),
    };
  },
});

export const ask = defineTool({
  name: "ask",
  description: "Ask what only the user can decide. They pick a choice or write one.",
  args: z.object({ question: z.string(), choices: z.array(z.string()).optional() }),
  plan({ question, choices: given = [] }) {
    const choices = [...new Set(given.map((choice) => choice.trim()).filter(Boolean))];
    if (!question.trim()) throw new Error("The question is empty.");
    if (choices.length > MOST_CHOICES) throw new Error(`Give at most ${MOST_CHOICES} choices.`);
    return {
      title: `Ask: ${question}`,
      kind: "think",
      free: true,
      run: (_signal, act) => act("_fusion/ask", { question, choices }),
    };
  },
});
