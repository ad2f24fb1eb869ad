// What a column can be used as, under its role.

import { _ } from "./i18n.js";

export const roles = () => ({
  sent: {
    name: _("Sent to the model"),
    columns: {
      user_input: _("The question"),
      passage: _("A passage before the question"),
      options: _("Options to choose from"),
      attachments: _("Pictures and files"),
      system_prompt: _("System prompt"),
      conversation: _("Earlier turns"),
      next_turns: _("Follow-up questions"),
      tools: _("Tools"),
      variable: _("A value that the question names"),
      language: _("Programming language"),
    },
  },
  key: {
    name: _("Answer key"),
    columns: {
      expected: _("The expected answer"),
      must_include: _("What it must say"),
      must_not_include: _("What it must not say"),
      rules: _("Rules of both kinds"),
      background: _("Background for the judge"),
      score_weights: _("The rules' weights"),
      pass_score: _("Pass mark"),
      tests: _("Tests for code"),
      problem: _("A coding problem's folder"),
      time_limit_ms: _("Time limit"),
      memory_limit_mb: _("Memory limit"),
      tolerance: _("Tolerance for numbers"),
    },
  },
  label: {
    name: _("Label"),
    columns: {
      id: _("The case's id"),
      domain: _("Domain"),
      tags: _("Tags"),
      difficulty: _("Difficulty"),
      failure_category: _("Cause of failure"),
      bad_answer: _("A known bad answer"),
      enabled: _("Switched on or off"),
      private: _("Private or public"),
      published_at: _("Date published"),
      parent: _("The case it was drafted from"),
    },
  },
  unused: { name: _("Not used"), columns: { metadata: _("Just a note") } },
});

export const columnName = (column) =>
  Object.values(roles()).find((role) => Object.hasOwn(role.columns, column))?.columns[column] ?? column;
